/* The members of a recording. Only for the files in this folder. */
#pragma once

#include "agent/engine/registry.h"
#include "agent/recording/chunk_ring.h"
#include "agent/recording/memory_budget.h"
#include "agent/recording/stats.h"
#include "agent/recording/written_files.h"

/* A profile starts with this limit, and never gets a lower one. */
#define MIN_PROFILE_BYTES ((size_t)32 << 10)

struct throttling_reading {
    struct jvm_throttling counters;
    uint64_t tick;   /* the first one after the reading */
    int64_t time_ns; /* 0 before the first reading */
};

struct recording {
    struct options options;
    struct subscription subscription; /* its engine is NULL once the recording is finished */
    struct tick_schedule schedule;    /* the engine's, which may have begun before the recording */
    int64_t start_unix_ns;            /* of the schedule */
    uint64_t first_tick;
    uint64_t end_tick;
    int64_t end_ns;

    /* With loop or keep, the recording is divided into periods. The next period's aggregator is attached in
     * advance and begins where the current one ends, so that each tick is in exactly one period. */
    uint64_t period_ticks; /* 0 if there are no periods */
    uint64_t period_number;
    struct aggregator *current;
    struct aggregator *next;                 /* NULL if there are no periods */
    struct chunk_ring ring;                  /* the periods that have ended, with keep */
    struct aggregator *window, *next_window; /* likewise, for trigger_window.h; NULL without triggers */
    struct written_files written;
    struct memory_budget budget;
    size_t full_quarters; /* of the current profile, at the last poll */
    struct throttling_reading throttling;

    struct engine_stats at_start;
    struct recording_stats final_stats; /* set when the recording is finished */
    char *final_pools;                  /* likewise, but only if no thread has matched */
};

/* Rounds up. */
static inline uint64_t recording_ticks_in(const struct recording *recording, int64_t time_ns)
{
    return (uint64_t)((time_ns + recording->options.interval_ns - 1) / recording->options.interval_ns);
}
