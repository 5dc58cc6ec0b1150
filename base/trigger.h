/* The conditions on which the agent writes a file by itself. */
#pragma once

#include "base/clock.h"

/* If several fire at once, the first of them names the file. */
enum trigger_kind {
    TRIGGER_DEADLOCK,
    TRIGGER_SPIKE,
    TRIGGER_STUCK,
    TRIGGER_SATURATED,
    TRIGGER_SLOWER_THAN,
    TRIGGER_KINDS,
};

struct trigger {
    enum trigger_kind kind;
    int64_t time_ns; /* how long the condition must last; 0 for a deadlock or a spike */
};

/* Options, the names of files and profiles have these, so they never change. */
static inline const char *trigger_name(enum trigger_kind kind)
{
    static const char *const names[TRIGGER_KINDS] = {
        [TRIGGER_DEADLOCK] = "deadlock",
        [TRIGGER_SPIKE] = "spike",
        [TRIGGER_STUCK] = "stuck",
        [TRIGGER_SATURATED] = "saturated",
        [TRIGGER_SLOWER_THAN] = "slower-than",
    };
    return names[kind];
}

/* Triggers judge a timeline whose buckets are 250 ms, rounded up to whole ticks. */
static inline uint64_t trigger_bucket_ticks(int64_t interval_ns)
{
    return (uint64_t)((250 * NS_PER_MS + interval_ns - 1) / interval_ns);
}
