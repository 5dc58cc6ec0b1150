/* Reads the request that goes with a platform thread's stack. request_sampling.h applies the reading. */
#pragma once

#include "agent/platform/sampled_thread.h"

static inline bool has_requests(const struct sample_context *context, const struct sampled_thread *sampled)
{
    return context->requests && jvm_is_java_thread(sampled->thread.id);
}

/* Sets context->reading, if one is due. Call it right after reading the stack, since the thread may soon be
 * in another request. fingerprint is that of the stack, or NULL if there is none yet. */
void read_request_with_stack(struct sample_context *context, struct sampled_thread *sampled, bool has_moved,
                             const struct jvm_fingerprint *fingerprint);
