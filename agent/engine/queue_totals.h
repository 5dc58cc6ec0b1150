/* Turns the readings of executors into the figures of their pools (profile/queue_figures.h). Several
 * executors can share a pool's name, and are then added up. */
#pragma once

#include "agent/engine/aggregator.h"
#include "jvmti/jvm.h"
#include "profile/queue_figures.h"

/* What the latest readings of one executor showed. It starts zeroed. */
struct queue_history {
    int64_t read_ns; /* 0 before the first reading */
    int64_t waiting_tasks;
    bool is_full;
    int32_t limit;
    /* Since the latest count of its tasks: */
    uint64_t uncounted_us;
    uint64_t uncounted_wait_us;
};

/* What has been read of one pool, and is in no profile yet. It starts zeroed. */
struct queue_totals {
    filter_bits matches;
    struct figure figures[QUEUE_FIGURES];
    uint64_t round_length; /* the sum over the executors that this round has read so far */
};

/* Adds the time since the executor's previous reading. totals may be NULL for the first reading. */
void queue_totals_add(struct queue_totals *totals, struct queue_history *history,
                      const struct jvm_executor_reading *reading, int64_t now_ns);

/* Adds a time for which the executor may have existed, but was not read. */
void queue_totals_add_unread(struct queue_totals *totals, const struct queue_history *history,
                             int64_t time_ns);

/* Call it when each of the pool's executors has been read once more. */
void queue_totals_end_round(struct queue_totals *totals);

/* Adds the figures to each aggregator in the list whose filter matches. Call it with the sampler lock. */
void queue_totals_report(const struct queue_totals *totals, const char *pool, struct tick_range when,
                         struct aggregator *aggregators);
