/* What grew and shrank between two profiles, by pool and by cause. */
#pragma once

#include "analysis/causes.h"
#include "analysis/pool_usage.h"

enum side { BEFORE, AFTER, SIDES };

#define MOST_REQUESTS INT64_C(1000000000000)

struct comparison {
    struct compared {
        const char *name; /* strict UTF-8 */
        const struct profile *profile;
        int64_t requests; /* up to MOST_REQUESTS; 0 on both sides, or on neither */
    } sides[SIDES];
    bool with_idle;
};

enum diff_unit {
    DIFF_THREADS,        /* on average */
    DIFF_MS_PER_REQUEST, /* if requests are given */
    DIFF_PERCENT,        /* of each side's own time, for want of a duration */
};

struct pool_change {
    const char *name;
    double values[SIDES];
    bool saturated[SIDES];
};

/* The causes that differ in nothing but their lines. */
struct cause_change {
    const char *pool;
    const char *lock; /* or NULL */
    enum thread_state state;
    double values[SIDES];
    const struct profile *profile; /* AFTER's if it has this cause; the place and its lines are of this one */
    struct call_site place;
    uint32_t last_line;
};

/* All values are in its unit. Texts point into the profiles, which must outlive it. */
struct diff {
    struct comparison comparison;
    enum diff_unit unit;
    struct tick_worth {
        int64_t numerator, denominator;
    } worths[SIDES];
    uint64_t ticks[SIDES]; /* those that are compared */
    double totals[SIDES];
    struct pool_change *pools; /* the largest change first */
    size_t pool_count;
    struct cause_change *causes; /* the same */
    size_t cause_count;
    bool ignores_states;           /* and locks, since only one side has them and no cause would match */
    struct profile *copies[SIDES]; /* with other labels, for with_idle and ignores_states; or NULL */
};

/* False if memory is short. Either way, *diff must be cleared. */
bool diff_find(struct diff *diff, const struct comparison *comparison);
void diff_clear(struct diff *diff);

/* One screen of text, for the caller to free. NULL if memory is short. */
char *diff_text(const struct diff *diff);

static inline double size_of_change(const double values[SIDES])
{
    return values[AFTER] > values[BEFORE] ? values[AFTER] - values[BEFORE] : values[BEFORE] - values[AFTER];
}
