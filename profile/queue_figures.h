/* The figures (see figures.h) that describe the executors of a pool. Times are in microseconds, and add up
 * over the pool's executors. A figure that needs a divisor holds its own, so a missing figure never reads as
 * 0. */
#pragma once

#include "profile/time/figures.h"

enum queue_figure {
    /* count: the time for which executors existed. sum: their limits times that time. max: the largest limit.
     */
    QUEUE_LIMIT,
    /* count: the time for which the length was known. sum: the length times that time. max: the most tasks
     * that waited at one moment. */
    QUEUE_LENGTH,
    /* count: the time for which tasks were counted. sum: the tasks that were started. */
    QUEUE_TASKS,
    /* count: those tasks again. sum: the length times the time for which they were counted. By Little's law,
     * sum / count is their mean wait. */
    QUEUE_WAIT,
    /* count: the time for which tasks waited while no thread was free. */
    QUEUE_FULL,
    QUEUE_FIGURES,
};

/* A figure of the JVM. Its count is the time that the readings cover, which can end a little before the
 * profile does. */
#define QUEUE_READ_TIME_KEY ((struct figure_key){.name = "executors_read_us"})

enum { QUEUE_NO_LIMIT = 1 << 16 }; /* stands for any larger limit, and for one that is not known */

static inline struct figure_key queue_figure_key(enum queue_figure figure, const char *pool)
{
    static const char *const names[QUEUE_FIGURES] = {
        [QUEUE_LIMIT] = "thread_limit_us", [QUEUE_LENGTH] = "queue_length_us", [QUEUE_TASKS] = "tasks_us",
        [QUEUE_WAIT] = "queue_wait_us",    [QUEUE_FULL] = "queue_full_us",
    };
    return (struct figure_key){.name = names[figure], .pool = pool};
}
