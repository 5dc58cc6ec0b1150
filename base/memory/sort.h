/* Sorting that allocates nothing. glibc's qsort takes a copy of the array from malloc. */
#pragma once

#include <stddef.h>

/* As qsort_r. Items that compare equal end up in no particular order. */
void sort_in_place(void *items, size_t count, size_t item_bytes,
                   int (*compare)(const void *left, const void *right, void *context), void *context);
