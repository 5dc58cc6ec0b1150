/* How large and how busy each pool was. */
#pragma once

#include "analysis/call_site.h"

struct pool_usage {
    const char *name; /* a home; points into the profile */
    uint64_t ticks;
    uint64_t busy_ticks;
    uint64_t running_ticks;  /* among the busy ones */
    uint64_t away_ticks;     /* among the busy ones, but in no sample: under a name outside the filter */
    uint64_t unjudged_ticks; /* among the busy ones, for want of the frames that would show them to be idle */
    uint64_t
        gone_ticks; /* in no other figure: of threads that left the filter, and were not seen to come back */
    uint64_t worker_ticks; /* under the loop of a known kind of pool */
    bool seen_waiting_for_work;
    bool saturated;
    bool starved;
    double queued_part; /* of running time, spent waiting for a CPU; below 0 if that is not known */
};

struct pool_usages {
    struct pool_usage
        *pools; /* the saturated, then the starved, then the rest; each with the busiest first */
    size_t count;
    uint64_t busy_ticks; /* in samples */
};

/* False if memory is short. Either way, *loads must be cleared. */
bool loads_find(struct pool_usages *loads, const struct profile *profile, const struct call_sites *places);
void loads_clear(struct pool_usages *loads);

/* How many threads it takes to spend ticks in the profile's time. 0 if the profile has no length. */
double average_threads(const struct profile *profile, uint64_t ticks);
