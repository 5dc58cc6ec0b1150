/* What a cause is made of: its largest pools, peers and callers. A cause is ranked by its total, however many
 * of these it is spread over. Strings in the results point into the profiles. */
#pragma once

#include "analysis/cause/callers.h"

enum { PARTS_KEPT = 3 };

/* The time of a cause that has one value of a label. */
struct label_part {
    const char *name; /* NULL in an unused entry */
    uint64_t ticks;
    uint64_t ticks_before; /* only in a diff */
};

struct label_parts {
    size_t count;                          /* of all values, those left out too */
    uint64_t ticks;                        /* of all values */
    struct label_part largest[PARTS_KEPT]; /* the largest first; in a diff, the largest change first */
};

struct cause_parts {
    struct label_parts pools; /* home pools */
    struct label_parts peers;
    struct caller callers[CALLERS_KEPT];
};

/* Collects samples for any number of rows, which the user of the table numbers. */
struct parts_table {
    struct string_table names;
    struct value_table {
        struct intern_table values;
        bool is_sorted;
    } pools, peers;
    struct caller_table callers;
};

/* sources must outlive the table. */
struct parts_table parts_table_empty(const struct side_source sources[SIDES]);
void parts_table_clear(struct parts_table *table);

/* False if memory is short. */
bool parts_table_add(struct parts_table *table, uint32_t row, enum side side, const struct sample *sample);

/* Ask once for each row, and add nothing afterwards. */
struct cause_parts parts_table_find(struct parts_table *table, uint32_t row);
