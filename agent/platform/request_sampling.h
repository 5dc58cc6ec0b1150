/* Finds where one request of a platform thread ends and the next begins. sampled_thread.c adds the thread's
 * batches to its open request as steps. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Call it when the open batch gets its stack from a signal that came after the thread had left its request.
 * The batch gets no labels, and a request that has no other step is dropped. */
void detach_batch_from_request(struct sample_context *context, struct sampled_thread *sampled);

/* Call it after each sample of the thread, also one that found it unmoved. */
void sample_request(struct sample_context *context, struct sampled_thread *sampled);

/* The same for a cold thread whose move was noticed late. Its batch is backdated so that sums are right, but
 * a request that it has begun is dated likely_ticks before now. */
void sample_request_after_gap(struct sample_context *context, struct sampled_thread *sampled,
                              uint64_t likely_ticks);

/* Ends the open request, if there is one, where the open batch begins. */
void end_request(struct sample_context *context, struct sampled_thread *sampled, uint64_t noticed_tick);

/* Call it after the last batch under a name. A new name begins a new request, unless the server or the
 * executor says otherwise. */
void end_request_at_rename(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick);

/* Whether the thread's request may be followed by another in the very same stack, so that only a check at
 * each tick would find its end. */
bool request_needs_each_tick(const struct sampled_thread *sampled, uint64_t tick);

/* Gives sink the open request and the single wait, if there are any. batch is the open batch's sample. */
void report_open_request(const struct sample_context *context, const struct sampled_thread *sampled,
                         const struct thread_sample *batch, const struct batch_sink *sink);
