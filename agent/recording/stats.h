/* How a recording is doing, as "name: value" lines for status and for a profile's comments. */
#pragma once

#include <stdio.h>

#include "agent/engine/engine.h"
#include "agent/recording/memory_budget.h"

struct recording_stats {
    const struct options *options;
    struct thread_counts threads;
    struct engine_stats at_start; /* the feed may be older than the recording */
    struct engine_stats now;
    uint64_t end_tick; /* of the profile, in the feed's schedule */
    size_t profile_bytes;
    struct budget budget;
    bool ended_early; /* for want of memory */
};

/* profile is a snapshot of the recording. */
void recording_stats_print(const struct recording_stats *stats, const struct profile *profile, FILE *out);

/* A line for each thing that makes the profile less than it should be. */
void recording_stats_print_warnings(const struct recording_stats *stats, const struct profile *profile,
                                    FILE *out);

/* False, with err set, if memory is short. */
bool recording_stats_comment(const struct recording_stats *stats, struct profile *profile, struct error *err);
