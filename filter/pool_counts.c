#include "filter/pool_counts.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct pool_counts *pool_counts_add(struct pool_counts **counts, char *pool, size_t threads)
{
    if (!pool)
        return NULL;
    struct pool_counts *row = NULL;
    text_printable(pool);
    HASH_FIND_STR(*counts, pool, row);
    if (row) {
        row->threads += threads;
        free(pool);
        return row;
    }
    row = calloc(1, sizeof *row);
    if (row) {
        *row = (struct pool_counts){.pool = pool, .threads = threads};
        HASH_ADD_KEYPTR(hh, *counts, pool, (unsigned)strlen(pool), row);
        if (row->hh.tbl)
            return row;
        free(row);
    }
    free(pool);
    return NULL;
}

void pool_counts_add_all(struct pool_counts **counts, const struct pool_counts *more)
{
    for (; more; more = more->hh.next)
        pool_counts_add(counts, strdup(more->pool), more->threads);
}

static int largest_first(const struct pool_counts *a, const struct pool_counts *b)
{
    if (a->threads != b->threads)
        return a->threads > b->threads ? -1 : 1;
    return strcmp(a->pool, b->pool);
}

void pool_counts_print(struct pool_counts **counts, FILE *out)
{
    enum { MAX_ROWS = 40 }; /* a screen */
    HASH_SORT(*counts, largest_first);
    const struct pool_counts *row = *counts;
    for (int i = 0; row && i < MAX_ROWS; i++, row = row->hh.next)
        fprintf(out, "\n  %zu %s", row->threads, row->pool);
    if (row)
        fprintf(out, "\n  and %u more pools", HASH_COUNT(*counts) - MAX_ROWS);
}

void drop_repeated_pool_lists(char *text, bool *has_listed)
{
    static const char instead[] = " listed above";
    while ((text = strstr(text, NO_MATCH_MESSAGE ":"))) {
        text += strlen(NO_MATCH_MESSAGE);
        const char *rest = text + 1;
        while (starts_with(rest, "\n  "))
            rest = strchrnul(rest + 1, '\n');
        if (*has_listed && (size_t)(rest - text) >= strlen(instead))
            memmove(mempcpy(text, instead, strlen(instead)), rest, strlen(rest) + 1);
        *has_listed = true;
    }
}

void pool_counts_free(struct pool_counts *counts)
{
    struct pool_counts *row = counts;
    HASH_CLEAR(hh, counts);
    while (row) {
        struct pool_counts *next = row->hh.next;
        free(row->pool);
        free(row);
        row = next;
    }
}
