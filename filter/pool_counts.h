/* Counts threads by pool, to show a user what there is to match. A NULL pointer is an empty table. */
#pragma once

#include <stdio.h>

struct pool_counts;

/* Takes ownership of pool, which may be NULL. If memory is short, the threads are not counted. */
void pool_counts_add(struct pool_counts **counts, char *pool, size_t threads);
void pool_counts_add_all(struct pool_counts **counts, const struct pool_counts *more);

/* Prints the largest pools, each as "\n  COUNT POOL". */
void pool_counts_print(struct pool_counts **counts, FILE *out);

void pool_counts_free(struct pool_counts *counts);
