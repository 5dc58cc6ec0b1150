/* Runs the sampler of virtual threads at each tick, on the thread "wallprof-survey". That thread exists only
 * once the application uses virtual threads. It calls JNI, so it stops during a GC pause, as virtual threads
 * do. All functions but vthread_timer_new accept NULL. */
#pragma once

#include "agent/vthread/samples.h"

struct vthread_timer;

/* Does not start the thread yet. threads and samples must outlive it. NULL if memory is short. */
struct vthread_timer *vthread_timer_new(const struct sampler_config *config, struct thread_set *threads,
                                        struct vthread_samples *samples);

/* Tells the thread to end, and waits for that only briefly. Does not call into the JVM. */
void vthread_timer_stop(struct vthread_timer *timer);

/* Calls into the JVM. */
void vthread_timer_free(struct vthread_timer *timer);

/* If the application uses virtual threads, counts them for the current filters. Calls into the JVM. */
void vthread_timer_count(struct vthread_timer *timer);

/* ---- Call the rest under the sampler lock. */

/* Starts the thread if the application has begun to use virtual threads. Call it at each tick: their time is
 * lost until the thread starts. */
void vthread_timer_start_if_needed(struct vthread_timer *timer);

/* Whether sampling could not begin. That is final, because the first pass of a later attempt would have to
 * account for all ticks until then. */
bool vthread_timer_has_failed(const struct vthread_timer *timer);

/* Emits the samples that are complete. Returns the first tick for which more may come, or UINT64_MAX. */
uint64_t vthread_timer_flush(struct vthread_timer *timer);

struct vthread_stats {
    bool began;
    bool sees_all;        /* as jvm_virtual_all_tracked */
    struct error failure; /* why sampling could not begin; empty if it has not failed */
    double max_weight;    /* the most threads that one sample has represented */
    uint64_t done_ticks;  /* covered by finished passes; UINT64_MAX if no pass is to come */
    int64_t cpu_ns;
};

struct vthread_stats vthread_timer_stats(const struct vthread_timer *timer);
