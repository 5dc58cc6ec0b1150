/* Makes an allocation of the calling thread fail. The linker sends malloc and its kin here (see build.mk),
 * also from the static libraries. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Lets this many allocations succeed, and fails the one after. */
void fail_allocation_after(long successes);

/* The same for so many in a row. */
void fail_allocations_after(long successes, long failures);

/* Whether that failure happened. No allocation fails from now on. */
bool allocation_failed(void);

/* The most that this thread has added through malloc, calloc and realloc at any moment since
 * count_allocated_bytes, taking each block of up to 32 KB to have been copied, as in the agent's allocator.
 */
void count_allocated_bytes(void);
size_t peak_allocated_bytes(void);

/* How many allocations this thread has asked for so far. */
long allocation_count(void);

/* From one N to the next in a long sweep. TSan is slow, and learns little from one more run on one thread. */
#ifdef __SANITIZE_THREAD__
enum { SWEEP_STRIDE = 11 };
#else
enum { SWEEP_STRIDE = 1 };
#endif
