/* Anonymous memory from the kernel, in whole pages. */
#pragma once

#include <stddef.h>
#include <unistd.h>

/* 4 KB, or on some Arm systems 16 or 64 KB. */
static inline size_t page_bytes(void)
{
    return (size_t)getpagesize();
}

static inline size_t whole_pages(size_t bytes)
{
    return (bytes + page_bytes() - 1) & -page_bytes();
}

/* Returns zeroed pages. NULL on failure. */
void *pages_map(size_t bytes);

/* May move the pages, but copies nothing. NULL, with the pages unchanged, on failure. */
void *pages_remap(void *start, size_t bytes, size_t new_bytes);

/* Keeps errno. */
void pages_unmap(void *start, size_t bytes);

/* How many of the bytes are not resident. The pages may have been unmapped, and then count as resident. */
size_t pages_untouched_bytes(void *start, size_t bytes);
