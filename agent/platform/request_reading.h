/* Reads the request that goes with a platform thread's stack. request_sampling.h applies the reading. */
#pragma once

#include "agent/platform/sampled_thread.h"

static inline bool has_requests(const struct sample_context *context, const struct sampled_thread *sampled)
{
    return context->requests && jvm_is_java_thread(sampled->thread.id);
}

/* Whether the thread has not moved since the first step whose labels could not be read. */
static inline bool is_in_unread_step(const struct sampled_thread *sampled)
{
    const struct open_request *request = sampled->request;
    return request && request->has_unread_step && !sampled->is_pending &&
           sampled->unchanged_since <= request->unread_step_tick;
}

/* Sets context->reading, if one is due. Call it right after reading the stack, since the thread may soon be
 * in another request. fingerprint is that of the stack, or NULL if there is none yet. */
void read_request_with_stack(struct sample_context *context, struct sampled_thread *sampled, bool has_moved,
                             const struct jvm_fingerprint *fingerprint);
