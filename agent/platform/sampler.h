/* Turns a set of threads into spans, one pass at a time. It has no thread of its own, never calls into the
 * JVM and never waits. One thread at a time may use it. */
#pragma once

#include "agent/sample/lock_owners.h"
#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/tick_schedule.h"
#include "filter/thread_set.h"

struct sampler;

struct sampler_stats {
    uint64_t ticks;
    uint64_t late_ticks; /* missed, and charged to where the threads were before */
    uint64_t walks;      /* of threads outside Java code, by the sampler */
    uint64_t signals;
    bool uses_fallback;
    struct jvm_snapshot_totals fallback;
    unsigned missing_features; /* as jvm_missing_features */
    struct lock_owner_stats owners;
    size_t threads;      /* platform threads that it follows */
    size_t cold_threads; /* threads that get only a hint at most ticks */
};

/* What the pointers point to must outlive the sampler. */
struct sampler_setup {
    struct tick_schedule schedule;
    bool native; /* asks for native frames */
    struct stack_table *stacks;
    struct thread_set *owners; /* where the owners of locks are looked up; NULL if they are not wanted */
    struct batch_sink sink;
};

/* NULL, with err set, if memory is short. */
struct sampler *sampler_new(const struct sampler_setup *setup, struct error *err);
void sampler_free(struct sampler *sampler); /* accepts NULL; emits nothing */

/* When the next pass is due. INT64_MAX once the schedule has ended. */
int64_t sampler_due_ns(const struct sampler *sampler);

/* Covers every tick up to now_ns, if there is any. Takes over the changes, which are
 * all those up to now_ns. False if memory is short: from then on, threads are missing. */
bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns);

/* The ticks before the first for which a signal's answer may still come. */
uint64_t sampler_settled_ticks(const struct sampler *sampler);

void sampler_move(struct sampler *sampler, struct stack_compaction *move);

/* Has the threads whose stacks did not fit walked again. */
void sampler_retry_overflow(struct sampler *sampler);

/* From now on a carrier is charged while it carries, whether or not others follow virtual threads. */
void sampler_charge_carriers(struct sampler *sampler);

/* No tick falls after this time, unless a later call says so. */
void sampler_end(struct sampler *sampler, int64_t time_ns);

/* Gives sink the spans that are still open. With those emitted so far, they are all the ticks covered. */
void sampler_report(const struct sampler *sampler, const struct batch_sink *sink);

struct sampler_stats sampler_stats(const struct sampler *sampler);
