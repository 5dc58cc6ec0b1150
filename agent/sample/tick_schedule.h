/* The times of the ticks. Tick k falls at a random time within the k-th interval, because a fixed period
 * would lock onto tasks that have the same period. The times are computed from a seed, so they are known for
 * missed ticks too. */
#pragma once

#include <stdint.h>

#include "base/hash.h"

struct tick_schedule {
    int64_t start_ns; /* monotonic */
    int64_t interval_ns;
    int64_t end_ns; /* no tick falls after this time */
    uint64_t seed;
};

static inline int64_t tick_time_ns(const struct tick_schedule *schedule, uint64_t tick)
{
    return schedule->start_ns + (int64_t)tick * schedule->interval_ns +
           (int64_t)(random_at(schedule->seed, tick) % (uint64_t)schedule->interval_ns);
}

/* How many ticks fall at or before time_ns. */
static inline uint64_t ticks_due_by(const struct tick_schedule *schedule, int64_t time_ns)
{
    if (time_ns > schedule->end_ns)
        time_ns = schedule->end_ns;
    if (time_ns < schedule->start_ns)
        return 0;
    uint64_t tick = (uint64_t)((time_ns - schedule->start_ns) / schedule->interval_ns);
    return tick + (tick_time_ns(schedule, tick) <= time_ns);
}
