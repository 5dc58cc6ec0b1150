/* How large and how busy each pool was. */
#pragma once

#include "analysis/pool/queue_usage.h"
#include "analysis/site/call_site.h"

struct pool_usage {
    const char *name; /* the home pool; points into the profile */
    uint64_t ticks;
    uint64_t busy_ticks;
    /* The parts of those two that have samples in focus. Without a focus, all samples are. */
    uint64_t focused_ticks;
    uint64_t focused_busy_ticks;
    /* These three are parts of busy_ticks. */
    uint64_t running_ticks;
    uint64_t filtered_out_ticks; /* spent under a task's name that the filter rejects, and so in no sample */
    uint64_t maybe_idle_ticks;   /* the frames that could show the thread to be idle are cut off or missing */
    /* Spent outside the filter, and not known to be busy. No other figure includes these. */
    uint64_t left_filter_ticks;
    uint64_t inferred_idle_ticks; /* the part of the idle time that no rule names */
    uint64_t task_ticks;          /* in a task that looks finite; counted only if the verdict needs it */
    unsigned evidence;            /* a set of enum pool_evidence */
    bool seen_waiting_for_work;
    bool has_task_names; /* some of its time is under the name of a task */
    bool is_partial;     /* the filter may hide the pool's idle time, so busy_ticks / ticks says nothing */
    bool saturated;      /* one more task would nearly always have had to wait */
    bool starved;        /* its threads waited for a CPU for much of their busy time */
    double queued_share; /* the share of busy time spent waiting for a CPU; below 0 if not known */
    struct queue_usage queue;
};

struct pool_usages {
    /* Saturated pools come first, then starved pools, then the rest. Each group has its busiest first.
     * Under a focus, the pools that have no busy time in it come after all that. */
    struct pool_usage *pools;
    size_t count;
    /* Sums over all pools, without filtered_out_ticks: */
    uint64_t busy_ticks; /* in focus; the shares of causes are of this */
    uint64_t focused_ticks;
    uint64_t unfocused_busy_ticks;
};

/* False if memory is short. Either way, *usages must be cleared. */
bool pool_usages_find(struct pool_usages *usages, const struct profile *profile,
                      const struct call_sites *sites);
void pool_usages_clear(struct pool_usages *usages);

/* How many threads it takes to spend ticks during the profile. 0 if the profile has no duration. */
double average_threads(const struct profile *profile, uint64_t ticks);
