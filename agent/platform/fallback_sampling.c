#include "agent/platform/fallback_sampling.h"

void sample_in_fallback(struct sample_context *context, struct sampled_thread *sampled)
{
    if (!sampled->fallback) {
        sampled->fallback = jvm_snapshots_open(&sampled->thread, context->stack.capacity);
        return;
    }
    /* A GC pause can stop and release a running thread between two of its stacks. */
    enum thread_state state = sampled->snapshot.state;
    if (sampled->is_pending || (state != STATE_RUNNING && state != STATE_PAUSED))
        return;
    enum jvm_activity activity = jvm_snapshots_activity(sampled->fallback);
    sampled_thread_record(context, sampled, snapshot_in_stack(context, sampled->snapshot.stack, activity),
                          context->tick);
}

void collect_fallback_stack(struct sample_context *context, struct sampled_thread *sampled)
{
    int64_t time_ns = 0;
    enum jvm_walk_result taken =
        jvm_snapshots_take(sampled->fallback, context->pass_ns, &context->stack, &time_ns);
    if (taken == JVM_RUNNING)
        return; /* there is no new stack */
    context->walks++;
    struct stack_ids ids = {0};
    enum jvm_walk_result interned = stack_table_intern(context->stacks, taken, &context->stack, &ids);
    struct thread_snapshot snapshot = snapshot_in_stack(context, ids.whole, context->stack.activity);
    if (!sampled->is_pending) {
        if (thread_snapshot_equals(snapshot, sampled->snapshot))
            return;
        sampled_thread_split_batch(context, sampled, context->tick - 1);
    }
    sampled_thread_set_snapshot(sampled, snapshot, time_ns);
    if (interned != taken) /* the frames could not be named */
        sampled_thread_forget_stack(sampled);
}
