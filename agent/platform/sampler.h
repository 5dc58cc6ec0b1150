/* Samples the platform threads that match a filter, one pass at a time, and emits their ticks as batches. It
 * has no thread of its own, makes no JNI or JVMTI call and never waits. The sampler lock protects it. */
#pragma once

#include "agent/sample/config.h"

struct sampler;

struct sampler_stats {
    uint64_t ticks;
    uint64_t late_ticks; /* missed, and counted where the threads were last seen */
    uint64_t walks;      /* of threads outside Java code, by the sampler */
    uint64_t signals;
    bool uses_fallback;
    struct jvm_snapshot_totals fallback;
    unsigned missing_features; /* as jvm_missing_features */
    size_t threads;
    size_t cold_threads; /* see thread_tiers.h */
};

/* NULL, with err set, if memory is short. */
struct sampler *sampler_new(const struct sampler_config *config, struct error *err);
void sampler_free(struct sampler *sampler); /* accepts NULL; emits nothing */

/* When the next tick is due. INT64_MAX once the schedule has ended. */
int64_t sampler_due_ns(const struct sampler *sampler);

/* Applies and frees the changes, which must be all those up to now_ns, and collects the results of signals.
 * Then, if a tick is due, samples the threads. False if memory is short: threads are missing from then on. */
bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns);

/* Only the timer thread calls this, after each pass. In the fallback, its CPU time counts against the budget.
 */
void sampler_charge_timer_thread(struct sampler *sampler);

/* The first tick whose stack may still arrive from a signal or the fallback. All earlier ticks are final. */
uint64_t sampler_final_ticks(const struct sampler *sampler);

/* Gives sink the open batches. Together with the batches emitted so far, they cover every tick. */
void sampler_report(const struct sampler *sampler, const struct batch_sink *sink);

struct sampled_thread;

/* Visits each thread, also those that were renamed out of all filters. */
void sampler_visit(const struct sampler *sampler,
                   void (*visit)(void *context, const struct sampled_thread *sampled), void *context);

/* Sets sampled_thread.executor, unless the thread has ended. */
void sampler_set_executor(struct sampler *sampler, uintptr_t id, pid_t tid, uint32_t executor);

/* As sampler_visit, for a module that keeps state of its own in each thread. */
void sampler_update_threads(struct sampler *sampler,
                            void (*update)(void *context, struct sampled_thread *sampled), void *context);

void sampler_remap(struct sampler *sampler, struct compaction *compaction);

/* Makes the next pass walk again the threads whose stacks did not fit into the call tree. */
void sampler_retry_overflow(struct sampler *sampler);

/* From now on, a carrier's time counts for the carrier even while a virtual thread is mounted on it. This is
 * for an engine that does not sample virtual threads, while another engine may. */
void sampler_count_carriers(struct sampler *sampler);

/* No tick falls after end_ns. A later call may move the end again. */
void sampler_set_end(struct sampler *sampler, int64_t end_ns);

struct sampler_stats sampler_stats(const struct sampler *sampler);
