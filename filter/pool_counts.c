#include "filter/pool_counts.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory/uthash_config.h"
#include "base/text.h"

struct pool_census {
    char *pool;
    size_t threads;
    UT_hash_handle hh;
};

void pool_census_add(struct pool_census **census, char *pool, size_t threads)
{
    if (!pool)
        return;
    struct pool_census *row = NULL;
    text_printable(pool);
    HASH_FIND_STR(*census, pool, row);
    if (row) {
        row->threads += threads;
    } else if ((row = calloc(1, sizeof *row))) {
        *row = (struct pool_census){.pool = pool, .threads = threads};
        HASH_ADD_KEYPTR(hh, *census, pool, (unsigned)strlen(pool), row);
        if (row->hh.tbl)
            return;
        free(row);
    }
    free(pool);
}

void pool_census_add_all(struct pool_census **census, const struct pool_census *more)
{
    for (; more; more = more->hh.next)
        pool_census_add(census, strdup(more->pool), more->threads);
}

static int largest_first(const struct pool_census *a, const struct pool_census *b)
{
    if (a->threads != b->threads)
        return a->threads > b->threads ? -1 : 1;
    return strcmp(a->pool, b->pool);
}

void pool_census_print(struct pool_census **census, FILE *out)
{
    enum { MAX_ROWS = 40 }; /* a screen */
    HASH_SORT(*census, largest_first);
    const struct pool_census *row = *census;
    for (int i = 0; row && i < MAX_ROWS; i++, row = row->hh.next)
        fprintf(out, "\n  %zu %s", row->threads, row->pool);
    if (row)
        fprintf(out, "\n  and %u more pools", HASH_COUNT(*census) - MAX_ROWS);
}

void pool_census_free(struct pool_census *census)
{
    struct pool_census *row = census;
    HASH_CLEAR(hh, census);
    while (row) {
        struct pool_census *next = row->hh.next;
        free(row->pool);
        free(row);
        row = next;
    }
}
