/* What the sampler does with one platform thread: chooses how to sample it at each tick, and closes its open
 * batch when it is renamed or ends. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Samples the thread at context->tick, in the cheapest way that is exact. */
void sample_thread(struct sample_context *context, struct sampled_thread *sampled);

/* Takes the stack that a signal or the fallback has delivered since the last pass, if there is one. */
void collect_pending_stack(struct sample_context *context, struct sampled_thread *sampled);

/* Gives the thread a name that matches a filter. `tick` is the first tick after the change. A sampled_thread
 * starts zeroed, and gets its first name in this way. */
void apply_thread_name(struct sample_context *context, struct sampled_thread *sampled,
                       const struct thread_change *change, uint64_t tick);

/* The thread has ended or matches no filter any more. Do not sample it again before apply_thread_name. */
void apply_thread_leave(struct sample_context *context, struct sampled_thread *sampled,
                        const struct thread_change *change, uint64_t tick);

/* Gives sink the open batch as it stands. The batch stays open. */
void report_open_batch(const struct sample_context *context, const struct sampled_thread *sampled,
                       const struct batch_sink *sink);

/* Frees what *sampled owns. Emits nothing. */
void end_thread_sampling(struct sample_context *context, struct sampled_thread *sampled);
