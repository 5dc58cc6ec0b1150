/* Divides a recording into periods. With loop, each period is written to files of its own. With keep, the
 * periods go to the chunk ring. A recording with neither has one period, which lasts to its end. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct profile;
struct recording;

struct period_sink {
    void *context;
    /* Gets each period of `loop` that has ended, with its comments. The profile is valid only during the
     * call. number counts from 0. */
    void (*take)(void *context, struct profile *period, uint64_t number);
};

/* Closes the current period if it is over, and fits the profiles' limits to memlimit. Call it often, and once
 * after recording_finish. */
void recording_poll(struct recording *recording, const struct period_sink *sink);

/* The monotonic time at which the current period ends, or INT64_MAX if no period follows it. */
int64_t recording_period_end_ns(const struct recording *recording);
uint64_t recording_period_number(const struct recording *recording);

/* The rest are for recording.c. */

/* Makes the aggregators of the first periods. Call rotation_clear whatever the result. */
bool rotation_init(struct recording *recording, struct error *err);

/* Attaches them to the engine. Call it under engine_lock, once first_tick and end_tick are set. */
void rotation_attach(struct recording *recording);

/* Frees all periods. They must not be attached. */
void rotation_clear(struct recording *recording);
