/* Samples a platform thread on a JVM whose stacks we cannot walk. Another thread of the agent takes the
 * stacks with JVMTI, and a later pass collects them. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Subscribes to the thread's stacks the first time. Later it only updates the thread's state. */
void sample_in_fallback(struct sample_context *context, struct sampled_thread *sampled);

/* Takes a new stack, if one was taken by context->pass_ns. The stack applies to the latest tick before it
 * was taken, and to all ticks until the next stack. sampled->fallback must not be NULL. */
void collect_fallback_stack(struct sample_context *context, struct sampled_thread *sampled);
