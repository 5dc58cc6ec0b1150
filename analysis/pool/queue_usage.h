/* What a pool's executors show: their limit, their queue and their tasks. */
#pragma once

#include "profile/queue_figures.h"

/* Each figure is below 0 if it is not known. Several executors, as of merged JVMs, are added up. */
struct queue_usage {
    double limit;
    double length; /* the mean */
    double max_length;
    double tasks_per_s;
    double wait_ms;    /* the mean */
    double full_share; /* of the time: tasks waited, and no thread was free */
};

#define QUEUE_USAGE_UNKNOWN ((struct queue_usage){-1, -1, -1, -1, -1, -1})

/* A figure is given only if this share of the time, or of the waiting, could be read. */
#define QUEUE_MIN_KNOWN_SHARE 0.8

struct queue_usage queue_usage_of(const struct profile *profile, const char *pool);

/* Whether enough tasks waited to be worth a line. Any task waits for a moment, while its worker wakes up. */
static inline bool queue_usage_is_notable(const struct queue_usage *usage)
{
    return usage->length >= 0.05;
}
