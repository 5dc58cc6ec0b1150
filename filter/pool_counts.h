/* Counts threads by pool, to show a user what there is to match. NULL is the empty census. */
#pragma once

#include <stdio.h>

struct pool_census;

/* Takes over pool, which may be NULL. If memory is short, the threads go uncounted. */
void pool_census_add(struct pool_census **census, char *pool, size_t threads);
void pool_census_add_all(struct pool_census **census, const struct pool_census *more);

/* Prints the largest pools, each as "\n  COUNT POOL". */
void pool_census_print(struct pool_census **census, FILE *out);

void pool_census_free(struct pool_census *census);
