/* A sampler with its threads and its ticker, and the ledgers that its spans go to. Recordings that sample in
 * the same way share one, whatever their filters. One thread at a time may use feeds. */
#pragma once

#include "agent/engine/aggregator.h"
#include "agent/vthread/timer.h"
#include "options/options.h"

struct feed;

/* Keeps no pointer to options. NULL, with err set, on failure. */
struct feed *feed_new(const struct options *options, struct error *err);
void feed_free(struct feed *feed); /* calls into the JVM; accepts NULL */

/* Whether it samples as those options ask, and no part of it has failed. */
bool feed_suits(const struct feed *feed, const struct options *options);

/* Makes the schedule begin now. Call once, when its threads have been told. Calls into the JVM. */
bool feed_start(struct feed *feed, struct error *err);

/* Ends the passes for good, and does not call into the JVM. */
void feed_stop(struct feed *feed);

struct thread_set *feed_threads(const struct feed *feed);
bool feed_wants_native(const struct feed *feed);
bool feed_has_failed(const struct feed *feed); /* for want of memory */

/* For a filter that has been added. Calls into the JVM. */
void feed_count_virtual_threads(struct feed *feed);

const struct schedule *feed_schedule(const struct feed *feed); /* which has no end */

/* Waits, 3 s at most, for all that is to be known of the ticks before this one, which must be past. */
void feed_settle(struct feed *feed, uint64_t tick);

/* Suits the size of its call tree to a recording with this memlimit, unless another has a higher one. If the
 * tree was full, waits briefly for the next tick. */
void feed_raise_limit(struct feed *feed, size_t memlimit_bytes);

/* Brings it up to now, and returns the first tick that no span has reached. The rest are for between these
 * two. */
uint64_t feed_pause(struct feed *feed);
void feed_resume(struct feed *feed);

/* Drops the stacks that no thread is in from its call tree, if they are most of it. For the end of a period.
 */
void feed_drop_old_stacks(struct feed *feed);

/* How much more memory its call tree may take, at most, until and while it is next compacted. */
size_t feed_growth_bytes(const struct feed *feed);

struct feed_size {
    size_t threads;
    size_t stack_bytes; /* of the stacks that they were in at the last compaction */
};

struct feed_size feed_size(const struct feed *feed);

/* Sets ledger->graft.from. Ticks are taken up to the latest end_tick among the ledgers. */
void feed_attach(struct feed *feed, struct ledger *ledger);

/* Gives it the spans that are still open, and frees its graft. */
void feed_detach(struct feed *feed, struct ledger *ledger);

/* Gives them to a ledger that is not attached, such as a copy of one. */
void feed_report(struct feed *feed, struct ledger *ledger);

/* Adds to totals the ticks of the open spans that an attached ledger will get. */
void feed_count_open_spans(struct feed *feed, const struct ledger *ledger, struct profile_totals *totals);

struct feed_facts {
    struct sampler_counts sampler;
    struct survey_facts survey;
    int64_t cpu_ns;
    int signal;
    bool starved; /* as stack_table_starved, or a shortage has been noted in the feed's time */
};

struct feed_facts feed_facts(const struct feed *feed);
