/* A recording's counters and warnings, as text for `status`, for the answer to a dump and for a profile's
 * comments. */
#pragma once

#include <stdio.h>

#include "agent/engine/engine.h"
#include "agent/recording/memory_budget.h"

struct recording_stats {
    const struct options *options;
    struct thread_counts threads;
    struct engine_stats at_start; /* the engine may be older than the recording */
    struct engine_stats now;
    uint64_t end_tick; /* of the profile, in the engine's schedule */
    size_t profile_bytes;
    struct memory_budget budget;
    bool ended_early; /* because memory ran out */
};

/* As in struct profile_sampling. */
uint64_t recording_stats_max_weight(const struct recording_stats *stats);

/* Prints "name: value" lines, and then the notes. profile is a snapshot of the recording. */
void recording_stats_print(const struct recording_stats *stats, const struct profile *profile, FILE *out);

/* Prints a line for each thing that the profile lacks. */
void recording_stats_print_warnings(const struct recording_stats *stats, const struct profile *profile,
                                    FILE *out);

/* Adds the lines of recording_stats_print to the profile. False, with err set, if memory is short. */
bool recording_stats_add_comments(const struct recording_stats *stats, struct profile *profile,
                                  struct error *err);
