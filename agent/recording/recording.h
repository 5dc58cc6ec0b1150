/* One recording, from its start to its profile. One thread at a time may use recordings. */
#pragma once

#include <stdio.h>

#include "agent/recording/stats.h"

struct recording;

/* Starts sampling, and on success takes over options. Calls into the JVM. NULL, with err set, on failure. */
struct recording *recording_start(struct options *options, struct error *err);
void recording_free(struct recording *recording); /* accepts NULL */

/* The monotonic time at which it should be finished and written: INT64_MAX if it has no duration or is
 * finished, and in the past if it has failed. */
int64_t recording_end_ns(const struct recording *recording);

/* Stops sampling for good. Its feed is left to engine_registry_sweep. */
void recording_finish(struct recording *recording);
bool recording_is_finished(const struct recording *recording);

/* When its period ends, with loop or keep; otherwise INT64_MAX. */
int64_t recording_period_end_ns(const struct recording *recording);

struct period_sink {
    void *context;
    /* The period is for `loop`, has the comments of a snapshot, and is valid during the call. number counts
     * from 0. */
    void (*take)(void *context, struct profile *period, uint64_t number);
};

/* Closes the period if it is over, and fits the profiles' limits to memlimit. Call it often, and once after
 * recording_finish. */
void recording_upkeep(struct recording *recording, const struct period_sink *sink);

enum { WHOLE_RECORDING = 0, THIS_PERIOD = -1, TOTALS_ONLY = -2 };

/* What was recorded in the last so many nanoseconds, or one of the above. The whole is the stretch that it
 * keeps or else, if it loops, this period. With TOTALS_ONLY, the result has the times and totals of the whole
 * but no samples. NULL, with err set, if memory is short.
 *
 * The result may be a view (see profile_view). Free it before the next snapshot, recording_upkeep,
 * recording_finish or recording_free. */
struct profile *recording_snapshot(struct recording *recording, int64_t last_ns,
                                   struct recording_stats *stats, struct error *err);

const struct options *recording_options(const struct recording *recording);
bool recording_has_matched(struct recording *recording);
uint64_t recording_period_number(const struct recording *recording);

/* Each prints lines for the user. */
void recording_print_start(struct recording *recording, FILE *answer);
void recording_print_no_match(struct recording *recording,
                              FILE *answer); /* nothing if a thread has matched */
