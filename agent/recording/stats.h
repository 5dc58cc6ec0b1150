/* How a recording is doing, as "name: value" lines for status and for a profile's comments. */
#pragma once

#include <stdio.h>

#include "agent/engine/engine.h"
#include "agent/recording/memory_budget.h"

struct health {
    const struct options *options;
    struct thread_counts threads;
    struct feed_facts at_start; /* the feed may be older than the recording */
    struct feed_facts now;
    uint64_t end_tick; /* of the profile, in the feed's schedule */
    size_t profile_bytes;
    struct budget budget;
    bool ended_early; /* for want of memory */
};

/* profile is a snapshot of the recording. */
void health_print(const struct health *health, const struct profile *profile, FILE *out);

/* A line for each thing that makes the profile less than it should be. */
void health_print_warnings(const struct health *health, const struct profile *profile, FILE *out);

/* False, with err set, if memory is short. */
bool health_comment(const struct health *health, struct profile *profile, struct error *err);
