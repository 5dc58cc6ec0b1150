/* Measures single waits of busy platform threads. A thread that is in the same stack at each tick may be in
 * one long read or in many short ones. It is in one wait as long as its CPU clock stands still. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Call it after each sample of a busy thread. */
void single_wait_check(struct sample_context *context, struct sampled_thread *sampled);

/* Whether the thread is still in the wait that it was last checked for. Among thousands of waiting threads a
 * check may be long overdue, and then this reads the clock. */
bool single_wait_goes_on(const struct sample_context *context, const struct sampled_thread *sampled);
