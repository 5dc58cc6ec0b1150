/* Gives a writer a recording's profile as it is now. */
#pragma once

#include "agent/recording/stats.h"

struct recording;

/* Special values of last_ns. */
enum {
    WHOLE_RECORDING = 0, /* with keep, all that is kept; otherwise with loop, the current period */
    THIS_PERIOD = -1,
    TOTALS_ONLY = -2, /* the times and totals of the whole recording, without samples */
};

/* Returns what was recorded in the last last_ns nanoseconds, and fills stats. NULL, with err set, if memory
 * is short.
 *
 * The result may be a view (see profile_view). Free it before the next recording_snapshot, recording_poll,
 * recording_finish or recording_free. */
struct profile *recording_snapshot(struct recording *recording, int64_t last_ns,
                                   struct recording_stats *stats, struct error *err);
