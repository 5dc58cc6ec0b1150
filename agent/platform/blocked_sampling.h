/* Samples a platform thread that is blocked or in native code. Its Java frames do not change, so the sampler
 * walks them itself, without waking the thread. While the walk's fingerprint is unchanged, no further walk
 * is needed.
 *
 * A change that these functions find is dated backdate_ticks before the current tick. That is 0 except for
 * cold threads; see thread_tiers.h. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Whether the tick found a thread in Java code. The thread may enter or leave it between any two of our
 * reads, so the first read alone decides. If a later read could overrule it, the shares would be biased. */
enum state_at_tick { AT_TICK_UNREAD, AT_TICK_IN_JAVA, AT_TICK_OUTSIDE_JAVA };

/* Walks the thread's stack and records the sample. If the thread turns out to be running, signals it. */
void walk_blocked_thread(struct sample_context *context, struct sampled_thread *sampled,
                         uint64_t backdate_ticks, enum state_at_tick at_tick);

/* Records a sample of a thread whose fingerprint is unchanged. Its state can change under the same stack,
 * and so can the owner of its lock. Clears sampled->has_fingerprint if the thread moves meanwhile. */
void resample_unmoved_thread(struct sample_context *context, struct sampled_thread *sampled,
                             uint64_t backdate_ticks);
