/* What a recording is made of. Only for agent/recording*.c. */
#pragma once

#include "agent/engine/registry.h"
#include "agent/recording/chunk_ring.h"
#include "agent/recording/memory_budget.h"
#include "agent/recording/recording.h"

/* A profile starts with this limit, and never gets a lower one. */
#define MIN_PROFILE_BYTES ((size_t)32 << 10)

struct recording {
    struct options options;
    struct subscription subscription; /* until it is finished */
    struct tick_schedule schedule;
    int64_t start_unix_ns; /* of the schedule */
    uint64_t first_tick;
    uint64_t end_tick;
    int64_t end_ns;

    /* With periods, the next one is ready from where this one ends, so that each tick is in just one. */
    uint64_t period_ticks; /* 0 if there are none */
    uint64_t period_number;
    struct aggregator *current;
    struct aggregator *next;
    struct chunk_ring history;
    struct budget budget;

    struct engine_stats at_start;
    struct recording_stats last; /* once it is finished, */
    char *pools;                 /* and then these too if no thread has matched */
};

static inline uint64_t recording_ticks_in(const struct recording *recording, int64_t time_ns)
{
    return (uint64_t)((time_ns + recording->options.interval_ns - 1) / recording->options.interval_ns);
}

/* In recording.c: */

/* Call while the feed is paused, if there still is one. The threads are counted later: that may wait for a
 * regex. */
struct recording_stats recording_measure(const struct recording *recording, uint64_t end_tick);

/* Gives the ledger's profile the times of the ledger's ticks. */
void recording_set_times(struct recording *recording, const struct aggregator *aggregator);

/* Completes health, and puts it into the profile's comments. False, with err set, if memory is short. */
bool recording_describe(const struct recording *recording, struct profile *profile,
                        struct recording_stats *stats, struct error *err);

/* In recording_limits.c, both for the holder of the turn: */

/* Measures the overhead, and sets the limits of the profiles. Call budget_prepare_update first. */
void recording_update_limits(struct recording *recording);

/* Lowers the limits while a profile of this size exists beside them, until the next update. */
void recording_make_room(struct recording *recording, size_t other_bytes);
