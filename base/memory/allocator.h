/* A memory allocator on mmap. The agent uses it in place of malloc (see agent/libc_wrappers.c), because
 * malloc keeps freed memory in the application's arenas and cannot say how much of them is ours.
 *
 * Any thread may call it, but no signal handler. Its lock is held only to update lists, so an application's
 * thread never waits while another thread copies a block or unmaps it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As malloc, calloc and realloc, with blocks aligned to 16 bytes. A block of over 32 KB has a mapping of its
 * own, and grows without being copied. allocator_realloc needs a block that allocator_owns. */
void *allocator_malloc(size_t bytes);
void *allocator_calloc(size_t count, size_t item_bytes);
void *allocator_realloc(void *block, size_t bytes);

/* Frees the block if it came from here, and returns whether it did. */
bool allocator_free(void *block);

bool allocator_owns(const void *block);

/* Unmaps the empty slabs that are kept for the next small blocks. */
void allocator_trim(void);

/* An upper bound on the resident memory that the allocator holds. */
size_t allocator_resident_bytes(void);

/* How much of that is in fact not resident: the untouched pages of large blocks, such as a buffer for the
 * deepest possible stack. A block that has grown is expected to fill up, and is left out. Makes a system call
 * for each large block. */
size_t allocator_untouched_bytes(void);
