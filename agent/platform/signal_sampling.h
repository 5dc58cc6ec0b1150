/* Samples a platform thread that runs Java code. Only the thread itself can walk its stack then, so we send
 * it a signal. Its open batch stays pending until a later pass collects the result. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Signals the thread, unless a signal is already in flight or the thread has spent too much time in the
 * handler lately. The result applies from `tick` on. was_running says that the tick found the thread in Java
 * code. */
void signal_running_thread(struct sample_context *context, struct sampled_thread *sampled, bool was_running,
                           uint64_t tick);

/* Takes the result of the signal, if the handler finished by context->pass_ns. A later result is left for
 * the next pass, since the thread may have been renamed before it. */
void collect_signal_result(struct sample_context *context, struct sampled_thread *sampled);

/* If the thread is in the signal handler, or was during this pass, makes its open batch wait for that result
 * and returns true. This holds even if we had already given up waiting for the signal. */
bool defer_to_signal_handler(struct sample_context *context, struct sampled_thread *sampled);

/* The best snapshot for a pending batch that ends at end_tick and whose stack has not arrived. */
struct thread_snapshot snapshot_for_pending_batch(const struct sample_context *context,
                                                  const struct sampled_thread *sampled, uint64_t end_tick);

/* If the open batch waits for its stack, gives it snapshot_for_pending_batch instead. */
void give_up_on_signal(struct sample_context *context, struct sampled_thread *sampled, uint64_t end_tick);

/* Releases the thread's signal slot, if it has one. A late handler then does nothing. */
void cancel_signal(struct sampled_thread *sampled);

/* Corrects for signal latency. A thread that was in Java code at the tick may be in a native call when the
 * signal arrives, and using that stack would overcount native calls. So the state at the tick decides, and
 * we reuse the thread's last stack from that state, for a limited number of ticks.
 *
 * Returns last->stack and uses up `ticks` of that limit, or returns `otherwise` if too few are left. */
uint32_t reuse_last_stack(struct last_stack *last, uint64_t ticks, uint32_t otherwise);
