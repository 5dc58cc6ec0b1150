/* Counts threads by pool, to show a user what there is to match. A NULL pointer is an empty table. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/memory/uthash_config.h"

/* Begins the agent's message that no thread matched. What pool_counts_print prints follows. */
#define NO_MATCH_MESSAGE "no thread matched the filter; the pools are"

/* One row of a uthash table. A pointer to the first row stands for the table. */
struct pool_counts {
    char *pool;
    size_t threads;
    size_t matching; /* how many of the threads a filter matches; only `wallprof threads` counts them */
    UT_hash_handle hh;
};

/* Takes ownership of pool, which may be NULL. Returns the pool's row. If memory is short, returns NULL and
 * does not count the threads. */
struct pool_counts *pool_counts_add(struct pool_counts **counts, char *pool, size_t threads);
void pool_counts_add_all(struct pool_counts **counts, const struct pool_counts *more);

/* Prints the largest pools, each as "\n  COUNT POOL". */
void pool_counts_print(struct pool_counts **counts, FILE *out);

/* Shortens each NO_MATCH_MESSAGE in text, in place, to say that the pools are listed above, if they are.
 * *has_listed says whether the reader has seen a list already, and is updated. */
void drop_repeated_pool_lists(char *text, bool *has_listed);

void pool_counts_free(struct pool_counts *counts);
