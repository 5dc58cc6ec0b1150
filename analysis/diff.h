/* What grew and what shrank between two profiles, by pool and by cause. */
#pragma once

#include "analysis/cause/cause_parts.h"
#include "analysis/diff_waits.h"
#include "analysis/pool/queue_usage.h"
#include "analysis/request/latency_diff.h"

#define MOST_REQUESTS INT64_C(1000000000000)

/* What the user asked to compare. */
struct comparison {
    struct compared {
        const char *name; /* strict UTF-8 */
        const struct profile *profile;
        int64_t requests; /* up to MOST_REQUESTS; 0 on both sides, or on neither */
    } sides[SIDES];
    bool with_idle;
    uint32_t top; /* as for profile_set_top */
};

enum diff_unit {
    DIFF_THREADS,        /* average threads */
    DIFF_MS_PER_REQUEST, /* if requests are given */
    DIFF_PERCENT,        /* percent of each side's own time, if a duration is missing */
};

struct pool_change {
    const char *name;
    double values[SIDES];
    bool saturated[SIDES];
    struct queue_usage queues[SIDES];
};

/* The sum of the causes that differ only in their line numbers, which an edit of the source moves. */
struct cause_change {
    const char *pool; /* the pool whose part changed the most */
    const char *lock; /* or NULL */
    enum thread_state state;
    double values[SIDES];
    const struct profile *profile; /* that site and the lines come from; AFTER's if it has this cause */
    struct call_site site;         /* with the first line, or 0 */
    uint32_t last_line;
    uint64_t ticks[SIDES];
    struct cause_parts parts;
};

/* What one tick counts for in the diff's unit. */
struct tick_value {
    int64_t numerator, denominator;
};

/* All values are in the diff's unit. Strings point into the profiles, which must outlive the diff. */
struct diff {
    struct comparison comparison;
    enum diff_unit unit;
    struct tick_value tick_values[SIDES];
    uint64_t ticks[SIDES]; /* the ticks that are compared */
    uint64_t idle_ticks_left_out[SIDES];
    double totals[SIDES];
    struct pool_change *pools; /* the largest change first */
    size_t pool_count;
    struct cause_change *causes; /* the largest change first */
    size_t cause_count;
    struct wait_changes waits;
    struct latency_diff latency;
    bool ignores_states; /* only one side has states and locks, so with them no cause would match */
};

/* False if memory is short. Either way, *diff must be cleared. */
bool diff_find(struct diff *diff, const struct comparison *comparison);
void diff_clear(struct diff *diff);

/* What one side's ticks count for in the diff's unit. */
double diff_value_of(const struct diff *diff, enum side side, uint64_t ticks);

static inline bool both_have_duration(const struct comparison *comparison)
{
    return comparison->sides[BEFORE].profile->times.duration_ns > 0 &&
           comparison->sides[AFTER].profile->times.duration_ns > 0;
}

static inline double size_of_change(const double values[SIDES])
{
    return values[AFTER] > values[BEFORE] ? values[AFTER] - values[BEFORE] : values[BEFORE] - values[AFTER];
}
