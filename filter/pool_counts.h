/* Counts threads by pool, to show a user what there is to match. NULL is the empty census. */
#pragma once

#include <stdio.h>

struct pool_counts;

/* Takes over pool, which may be NULL. If memory is short, the threads go uncounted. */
void pool_counts_add(struct pool_counts **census, char *pool, size_t threads);
void pool_counts_add_all(struct pool_counts **census, const struct pool_counts *more);

/* Prints the largest pools, each as "\n  COUNT POOL". */
void pool_counts_print(struct pool_counts **census, FILE *out);

void pool_counts_free(struct pool_counts *census);
