/* A sampler with its threads and its ticker, and the ledgers that its spans go to. Recordings that sample in
 * the same way share one, whatever their filters. One thread at a time may use feeds. */
#pragma once

#include "agent/engine/aggregator.h"
#include "agent/vthread/timer.h"
#include "options/options.h"

struct engine;

/* Keeps no pointer to options. NULL, with err set, on failure. */
struct engine *engine_new(const struct options *options, struct error *err);
void engine_free(struct engine *engine); /* calls into the JVM; accepts NULL */

/* Whether it samples as those options ask, and no part of it has failed. */
bool engine_suits(const struct engine *engine, const struct options *options);

/* Makes the schedule begin now. Call once, when its threads have been told. Calls into the JVM. */
bool engine_start(struct engine *engine, struct error *err);

/* Ends the passes for good, and does not call into the JVM. */
void engine_stop(struct engine *engine);

struct thread_set *engine_threads(const struct engine *engine);
bool engine_wants_native(const struct engine *engine);
bool engine_has_failed(const struct engine *engine); /* for want of memory */

/* For a filter that has been added. Calls into the JVM. */
void engine_count_virtual_threads(struct engine *engine);

const struct tick_schedule *engine_schedule(const struct engine *engine); /* which has no end */

/* Waits, 3 s at most, for all that is to be known of the ticks before this one, which must be past. */
void engine_flush(struct engine *engine, uint64_t tick);

/* Suits the size of its call tree to a recording with this memlimit, unless another has a higher one. If the
 * tree was full, waits briefly for the next tick. */
void engine_raise_limit(struct engine *engine, size_t memlimit_bytes);

/* Brings it up to now, and returns the first tick that no span has reached. The rest are for between these
 * two. */
uint64_t engine_lock(struct engine *engine);
void engine_unlock(struct engine *engine);

/* Drops the stacks that no thread is in from its call tree, if they are most of it. For the end of a period.
 */
void engine_drop_old_stacks(struct engine *engine);

/* How much more memory its call tree may take, at most, until and while it is next compacted. */
size_t engine_growth_bytes(const struct engine *engine);

struct engine_size {
    size_t threads;
    size_t stack_bytes; /* of the stacks that they were in at the last compaction */
};

struct engine_size engine_size(const struct engine *engine);

/* Sets ledger->graft.from. Ticks are taken up to the latest end_tick among the ledgers. */
void engine_attach(struct engine *engine, struct aggregator *aggregator);

/* Gives it the spans that are still open, and frees its graft. */
void engine_detach(struct engine *engine, struct aggregator *aggregator);

/* Gives them to a ledger that is not attached, such as a copy of one. */
void engine_snapshot(struct engine *engine, struct aggregator *aggregator);

/* Adds to totals the ticks of the open spans that an attached ledger will get. */
void engine_count_open_batches(struct engine *engine, const struct aggregator *aggregator,
                               struct profile_totals *totals);

struct engine_stats {
    struct sampler_stats sampler;
    struct vthread_stats vthreads;
    struct lock_owner_stats owners;
    int64_t cpu_ns;
    int signal;
    uint64_t earlier_ooms; /* oom_count when the engine was made */
};

struct engine_stats engine_stats(const struct engine *engine);
