/* Holds the samples of virtual threads until their stacks are complete, and then emits them as batches. A
 * sample counts for the ticks of its pass times its weight, so no state is kept for a thread from one pass to
 * the next. The sampler lock protects it. */
#pragma once

#include "agent/sample/config.h"
#include "agent/vthread/watched.h"

struct vthread_samples;

/* NULL if memory is short. */
struct vthread_samples *vthread_samples_new(const struct sampler_config *config);
void vthread_samples_free(struct vthread_samples *samples); /* accepts NULL; emits nothing */

/* Emits the samples that do not wait for a signal's result. Returns the first tick of those that do, or
 * UINT64_MAX. Do not call it during a pass. */
uint64_t vthread_samples_emit(struct vthread_samples *samples);

/* Calls vthread_samples_emit and returns its result. The samples that are added next cover these ticks. */
uint64_t vthread_samples_begin_pass(struct vthread_samples *samples, uint64_t first_tick, uint64_t ticks);

/* A virtual thread that has just been walked. */
struct vthread_walk {
    const struct jvm_thread *thread;
    const char *name;
    const char *pool;
    filter_bits matches;
    double weight;                /* how many threads it represents */
    double chance;                /* that which an unmounted thread had to be picked */
    enum jvm_walk_result outcome; /* with JVM_RUNNING, its carrier will be signalled */
    struct jvm_stack *stack;      /* with fingerprint, the buffers of the walk, which may be repeated */
    struct jvm_fingerprint *fingerprint;
    int64_t walked_ns;           /* when the walk began */
    const struct jvm_peer *peer; /* NULL unless the thread waits for I/O */
    enum jvm_peer_result peer_result;
};

/* Keeps no pointer to the walk. If memory is short, the sample is lost and oom_note is called. Returns
 * whether the thread should be watched. */
bool vthread_samples_add(struct vthread_samples *samples, const struct vthread_walk *walk);

/* Begins to watch the thread, which was walked again after the watch was made. Takes the watch, unless it
 * returns false. */
bool vthread_samples_watch(struct vthread_samples *samples, const struct vthread_walk *walk,
                           struct jvm_virtual_watch *watch);

/* The caller clears them before vthread_samples_free. */
struct watched_threads *vthread_samples_watched(struct vthread_samples *samples);

/* Gives sink the samples that have not been emitted, and the open requests up to `tick`. It keeps them.
 * Accepts NULL. */
void vthread_samples_report(const struct vthread_samples *samples, uint64_t tick,
                            const struct batch_sink *sink);

void vthread_samples_remap(struct vthread_samples *samples, struct compaction *compaction); /* accepts NULL */

/* ---- These call into the JVM for requests.h, so do not hold the sampler lock. */

void vthread_samples_check_requests(struct vthread_samples *samples); /* after vthread_samples_begin_pass */
void vthread_samples_hold_thread(struct vthread_samples *samples);    /* after vthread_samples_add */
void vthread_samples_end_requests(struct vthread_samples *samples);   /* before vthread_samples_free */
