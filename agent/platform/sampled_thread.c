#include "agent/platform/sampled_thread.h"

#include "agent/sample/state_and_idle.h"
#include "base/clock.h"

struct thread_snapshot snapshot_in_stack(const struct sample_context *context, uint32_t stack,
                                         enum jvm_activity activity)
{
    return classify_thread(&(struct jvm_thread){0}, stack, activity,
                           stack_table_flags(context->stacks, stack));
}

struct thread_snapshot snapshot_without_stack(const struct sample_context *context,
                                              enum no_stack_reason reason)
{
    struct thread_snapshot snapshot =
        snapshot_in_stack(context, stack_table_placeholder(context->stacks, reason), JVM_RUNNABLE);
    /* The walker misses only threads that are running, but the fallback can miss a thread in any state. */
    if (context->uses_fallback)
        snapshot.state = STATE_UNKNOWN;
    return snapshot;
}

void sampled_thread_emit(const struct sampled_thread *sampled, struct thread_snapshot snapshot,
                         uint64_t end_tick, const struct batch_sink *sink)
{
    if (end_tick <= sampled->first_tick)
        return;
    if (snapshot.stack == STACK_ROOT && !sampled->is_filtered_out)
        return; /* the thread has ended, or is a carrier whose time belongs to a virtual thread */
    uint64_t ticks = end_tick - sampled->first_tick;
    struct sample_batch batch = {
        .labels.values = {[LABEL_POOL] = sampled->name.pool,
                          [LABEL_THREAD] = sampled->name.thread,
                          [LABEL_HOME] = origin_pool_name(sampled->origin),
                          [LABEL_STATE] = snapshot.state,
                          [LABEL_IDLE] = thread_snapshot_is_idle(snapshot),
                          [LABEL_IDLE_INFERRED] = thread_snapshot_is_inferred_idle(snapshot),
                          [LABEL_PEER] = snapshot.peer,
                          [LABEL_PEER_ACCEPTED] = snapshot.peer_accepted},
        .match_state = sampled->match_state,
        .stack = snapshot.stack,
        .when = {.first_tick = sampled->first_tick, .length = ticks},
        .ticks = ticks,
    };
    lock_chain_label_batch(sampled->lock, &batch);
    sink->add_batch(sink->context, &batch);
}

void sampled_thread_set_lock(struct sampled_thread *sampled, struct lock_chain *lock)
{
    lock_chain_retain(lock);
    lock_chain_release(sampled->lock);
    sampled->lock = lock;
}

void sampled_thread_split_batch(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick)
{
    if (tick <= sampled->first_tick)
        return;
    sampled_thread_emit(sampled, sampled->snapshot, tick, &context->sink);
    sampled->first_tick = tick;
    sampled->previous = sampled->snapshot;
    sampled->name.was_idle |= thread_snapshot_is_idle(sampled->snapshot);
}

void sampled_thread_set_snapshot(struct sampled_thread *sampled, struct thread_snapshot snapshot,
                                 int64_t snapshot_ns)
{
    sampled->snapshot = snapshot;
    sampled->snapshot.in_first_task = sampled->in_first_task;
    sampled->snapshot_ns = snapshot_ns;
    sampled->unchanged_since = sampled->first_tick;
    sampled->is_pending = false;
    sampled_thread_set_lock(sampled, NULL);
}

void sampled_thread_record(struct sample_context *context, struct sampled_thread *sampled,
                           struct thread_snapshot snapshot, uint64_t tick)
{
    bool unchanged = !sampled->is_pending && thread_snapshot_equals(snapshot, sampled->snapshot);
    struct lock_chain *lock = NULL;
    if (snapshot.contention && context->owners && jvm_can_read_locks())
        lock = lock_owners_find(context->owners, &sampled->thread, sampled->name.pool, snapshot,
                                unchanged ? sampled->lock : NULL);
    if (unchanged && lock == sampled->lock)
        return;
    if (!sampled->is_pending)
        sampled_thread_split_batch(context, sampled, tick);
    if (!unchanged)
        sampled_thread_set_snapshot(sampled, snapshot, monotonic_ns());
    sampled_thread_set_lock(sampled, lock);
}

void sampled_thread_forget_stack(struct sampled_thread *sampled)
{
    sampled->has_fingerprint = false;
    sampled->has_prefix = false;
    jvm_snapshots_close(sampled->fallback);
    sampled->fallback = NULL;
}

void sampled_thread_remap(struct sampled_thread *sampled, struct compaction *compaction)
{
    compaction_remap_stack(compaction, &sampled->snapshot.stack);
    compaction_remap_stack(compaction, &sampled->previous.stack);
    compaction_remap_stack(compaction, &sampled->last_stacks[0].stack);
    compaction_remap_stack(compaction, &sampled->last_stacks[1].stack);
    compaction_remap_stack(compaction, &sampled->prefix_stack);
    compaction_remap_text(compaction, &sampled->snapshot.peer);
    compaction_remap_text(compaction, &sampled->previous.peer);
    lock_chain_remap(sampled->lock, compaction);
    name_period_remap(&sampled->name, compaction);
    origin_pool_remap(sampled->origin, compaction);
}
