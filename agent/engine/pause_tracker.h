/* Turns the JVM's counters of safepoints and its GC pauses into figures for an engine's aggregators. A pause
 * is a whole safepoint, and has one cause. The sampler lock protects a tracker. */
#pragma once

#include "agent/engine/aggregator.h"
#include "agent/sample/tick_schedule.h"
#include "jvmti/jvm.h"

struct pause_tracker {
    const struct tick_schedule *schedule;
    enum { SEES_NOTHING, SEES_GC_ONLY, SEES_ALL } sight;
    uint64_t watched_ticks;
    int64_t polled_ns;
    uint64_t next_gc_pause;
    bool is_waiting;                /* the latest poll has left a safepoint that has ended to the next one */
    bool missed_gc_pauses;          /* since `reported` */
    struct jvm_safepoints reported; /* the part of the counters that the aggregators have */
    int64_t open_since_ns;          /* when a safepoint was first seen that has not ended yet; or 0 */
    struct jvm_gc_pause gc;         /* in that safepoint, the longest one */
    int64_t gc_ns;                  /* of all GC pauses in that safepoint; 0 if there were none */
    int64_t gc_end_ns;              /* of the last of them */
};

/* Keeps the pointer. Pauses count from now on. */
void pause_tracker_init(struct pause_tracker *tracker, const struct tick_schedule *schedule);

/* Gives each aggregator of the list the pauses that have ended since the previous call. It makes no system
 * call. */
void pause_tracker_poll(struct pause_tracker *tracker, struct aggregator *aggregators, int64_t now_ns);

/* Gives the pause that is under way, as far as it has come, to an aggregator that gets no further polls. */
void pause_tracker_report_open(const struct pause_tracker *tracker, struct aggregator *aggregator);
