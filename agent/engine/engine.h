/* An engine is all that samples for a recording: a set of threads, the samplers of platform and of virtual
 * threads with their timer threads, and the tables that their ids refer to. It gives each batch to all
 * attached aggregators. Recordings with the same sampling options share an engine, whatever their filters.
 *
 * Only one thread at a time may call these functions; in the agent, the holder of control_lock. */
#pragma once

#include "agent/engine/aggregator.h"
#include "agent/engine/executor_watch.h"
#include "agent/platform/sampler.h"
#include "agent/vthread/timer.h"
#include "options/options.h"

struct engine;

/* ---- Call these without the sampler lock. */

/* Keeps no pointer to options. NULL, with err set, on failure. */
struct engine *engine_new(const struct options *options, struct error *err);
void engine_free(struct engine *engine); /* calls into the JVM; accepts NULL */

/* Whether the engine samples as these options ask, and no part of it has failed. */
bool engine_suits(const struct engine *engine, const struct options *options);

/* Starts the schedule and the timer thread. Call it once, after the thread set has been filled. No tick is
 * sampled until an aggregator is attached. Calls into the JVM. */
bool engine_start(struct engine *engine, struct error *err);

/* Stops sampling virtual threads for good, without calling into the JVM. Platform threads are no longer
 * sampled anyway once no aggregator is attached. */
void engine_stop(struct engine *engine);

/* Counts the virtual threads again, after a filter has been added. Calls into the JVM. */
void engine_count_virtual_threads(struct engine *engine);

/* Lets the reader of requests find new libraries, if that is due. */
void engine_poll_requests(struct engine *engine, jvm_caller *call_jvm);

/* Raises the limit of the stack table to suit a recording with this memlimit. If the table was full, it waits
 * for the next tick. */
void engine_raise_limit(struct engine *engine, size_t memlimit_bytes);

/* Waits until the stacks of all ticks before `tick` have arrived, but for 3 s at most. Those ticks must be
 * past. */
void engine_flush(struct engine *engine, uint64_t tick);

/* ---- Call these with or without the sampler lock. */

struct thread_set *engine_threads(const struct engine *engine);
const struct tick_schedule *engine_schedule(const struct engine *engine); /* has no end */
struct executor_watch *engine_executors(const struct engine *engine);
bool engine_wants_native(const struct engine *engine);
bool engine_has_failed(const struct engine *engine); /* sampling has ended because memory ran out */

/* ---- Call the rest between engine_lock and engine_unlock. For those that change nothing, the sampler lock
 * alone is enough. */

/* Takes the sampler lock and samples up to now. Returns the first tick that has not been sampled. Ticks that
 * fall due while the lock is held are counted afterwards, as missed ticks. */
uint64_t engine_lock(struct engine *engine);
void engine_unlock(struct engine *engine);

/* The engine samples up to the latest end_tick of the attached aggregators. */
void engine_attach(struct engine *engine, struct aggregator *aggregator);

/* Also does engine_snapshot. */
void engine_detach(struct engine *engine, struct aggregator *aggregator);

/* Adds the open batches to an aggregator that is not attached, such as a copy of one, so that its profile has
 * every tick so far. Then frees the aggregator's cache. */
void engine_snapshot(struct engine *engine, struct aggregator *aggregator);

/* Adds to *totals the ticks of the open batches that an attached aggregator will get. */
void engine_count_open_batches(struct engine *engine, const struct aggregator *aggregator,
                               struct profile_totals *totals);

/* Compacts the stack table if most of it is unused. Call it at the end of a period. */
void engine_drop_old_stacks(struct engine *engine);

/* How much more memory the engine's tables may take, at most, until and during their next compactions. */
size_t engine_growth_bytes(const struct engine *engine);

struct engine_size {
    size_t threads;     /* platform threads */
    size_t stack_bytes; /* of the stacks that were in use at the latest compaction */
};

struct engine_size engine_size(const struct engine *engine);

struct engine_stats {
    struct sampler_stats sampler;
    struct vthread_stats vthreads;
    struct lock_owner_stats owners; /* of both samplers */
    struct peer_stats peers;
    int64_t cpu_ns; /* of the platform threads' timer thread */
    int signal;
    uint64_t earlier_ooms;                       /* oom_count when the engine was made */
    uint64_t matched_idle_rules;                 /* a bit for each idle= that has matched a stack */
    const char *unreadable_requests;             /* as jvm_requests_unreadable; a constant */
    char unreadable_queue[JVM_CLASS_NAME_BYTES]; /* as jvm_executors_unreadable */
};

struct engine_stats engine_stats(const struct engine *engine);
