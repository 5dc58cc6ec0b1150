/* Finds the callers that explain the time at a call site. The site is often a helper, such as Util.call, that
 * unrelated code shares. So we go up the stacks to where they differ, and name the largest branches. If they
 * never differ, there is one caller. Strings in the results point into the profiles. */
#pragma once

#include "analysis/side.h"

enum { CALLERS_KEPT = 3, CALLER_FRAMES = 3 };

struct caller_frame {
    const char *function;
    uint32_t line; /* 0 if it is not known */
    bool has_gap;  /* frames of the application are left out between this one and the next */
};

/* One way in which a call site was reached. */
struct caller {
    uint64_t ticks;
    uint64_t ticks_before;                     /* only in a diff */
    size_t frame_count;                        /* 0 in an unused entry */
    struct caller_frame frames[CALLER_FRAMES]; /* the outermost first */
};

/* Collects stacks for any number of rows, which the user of the table numbers. */
struct caller_table {
    const struct side_source *sources; /* SIDES of them */
    struct intern_table stacks;
    bool is_sorted;
};

/* sources must outlive the table. */
struct caller_table caller_table_empty(const struct side_source sources[SIDES]);
void caller_table_clear(struct caller_table *table);

/* All stacks of a row must have the same function as their call site. False if memory is short. */
bool caller_table_add(struct caller_table *table, uint32_t row, enum side side, uint32_t stack,
                      uint64_t ticks);

/* Fills callers, the largest first; in a diff, the largest change first. No time counts for two of them. Ask
 * once for each row, and add nothing afterwards. */
void caller_table_find(struct caller_table *table, uint32_t row, struct caller callers[CALLERS_KEPT]);
