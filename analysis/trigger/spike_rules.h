/* Decides whether a series has a spike that is worth a file. A summary's spikes are read by someone who has a
 * problem already, while a trigger judges all day. So a peak that peaks_find accepts must pass further rules.
 */
#pragma once

#include "analysis/trigger/level_history.h"
#include "base/clock.h"

/* A pause of the JVM that is this long is an incident itself. Shorter ones are normal. */
#define LONG_PAUSE_NS (3 * NS_PER_S)

/* A series and what explains it. Levels of threads are in ticks for each bucket. Any series but the first may
 * be NULL. */
struct spike_evidence {
    const struct level_history *history;
    const struct tracked_series *threads;
    const struct tracked_series *busy;      /* the threads of the same pool */
    const struct tracked_series *tasks;     /* that pool's tasks each second, as a mean over each window */
    const struct tracked_series *paused_ms; /* of the JVM */
    uint64_t one_thread;
    int64_t bucket_ns;
    uint64_t uncertain_level; /* by how much earlier levels may be too low, or any level be off by sampling */
};

struct trigger_spike {
    struct peak peak; /* its level is the highest that lasted for a second */
    /* The pool does not work steadily, so the peak may be a job that has started. The caller decides by what
     * the threads do. */
    bool may_be_job;
};

/* Whether a spike reaches into the latest window. */
bool trigger_spike_find(struct trigger_spike *spike, const struct spike_evidence *evidence);

/* The least level of a spike. */
uint64_t trigger_spike_min_level(uint64_t one_thread);
