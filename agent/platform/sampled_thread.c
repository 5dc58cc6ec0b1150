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

struct thread_sample sampled_thread_sample(const struct sample_context *context,
                                           const struct sampled_thread *sampled,
                                           struct thread_snapshot snapshot)
{
    struct thread_sample sample = {
        .pool = sampled->name.pool,
        .thread = sampled->name.thread,
        .home = origin_pool_name(sampled->origin),
        .snapshot = snapshot,
        .lock = sampled->lock,
    };
    struct open_request *request = sampled->request;
    if (!request || thread_snapshot_is_idle(snapshot))
        return sample;
    bool may_be_in_another = request->is_in_doubt && sampled->unchanged_since > request->confirmed_tick;
    if (!may_be_in_another ||
        (context->has_reading && open_request_is_confirmed_by(context->requests, request, &context->reading)))
        open_request_label_sample(context->requests, request, &sample);
    return sample;
}

void sampled_thread_emit(const struct sampled_thread *sampled, const struct thread_sample *sample,
                         uint64_t end_tick, const struct batch_sink *sink)
{
    if (end_tick <= sampled->first_tick)
        return;
    if (sample->snapshot.stack == STACK_ROOT && !sampled->is_filtered_out)
        return; /* the thread has ended, or is a carrier whose time belongs to a virtual thread */
    struct sample_batch batch = thread_sample_batch(sample);
    batch.match_state = sampled->match_state;
    batch.ticks = end_tick - sampled->first_tick;
    batch.when = (struct tick_range){.first_tick = sampled->first_tick, .length = batch.ticks};
    sink->add_batch(sink->context, &batch);
}

void sampled_thread_report_wait(const struct sample_context *context, const struct sampled_thread *sampled,
                                uint64_t ticks, bool is_open, const struct batch_sink *sink)
{
    const struct single_wait *wait = &sampled->wait;
    if (!wait->is_proved || ticks < MIN_SINGLE_WAIT_TICKS)
        return;
    struct open_step step = {.sample = sampled_thread_sample(context, sampled, sampled->snapshot),
                             .ticks = (uint32_t)min_u64(ticks, INT32_MAX)};
    struct request_ending ending = {
        .is_open = is_open,
        .noticed_tick = context->tick,
        .matches = sampled->match_state.matches,
        .weight = 1,
        .last_step = &step,
    };
    unsigned flags = wait->may_be_older ? REQUEST_MAY_BE_OLDER : 0;
    report_single_wait(context->requests, wait->first_tick, flags, &ending, sink);
}

void sampled_thread_end_wait(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick)
{
    struct single_wait *wait = &sampled->wait;
    if (tick > wait->first_tick) {
        uint64_t ticks = min_u64(tick - wait->first_tick, single_wait_next_age(wait));
        if (single_wait_is_overdue(wait, tick))
            wait->may_be_older = true;
        sampled_thread_report_wait(context, sampled, ticks, /* is_open: */ false, &context->sink);
    }
    *wait = (struct single_wait){0};
}

static void add_step(struct sample_context *context, struct sampled_thread *sampled,
                     const struct thread_sample *sample, uint64_t ticks)
{
    if (thread_snapshot_is_idle(sample->snapshot))
        sampled->request->has_been_idle = true;
    else if (sample->snapshot.stack != STACK_ROOT && ticks > 0)
        open_request_add_step(context->requests, sampled->request, sample, ticks);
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
    struct thread_sample sample = sampled_thread_sample(context, sampled, sampled->snapshot);
    sampled_thread_emit(sampled, &sample, tick, &context->sink);
    if (sampled->request)
        add_step(context, sampled, &sample, sampled_thread_step_ticks(sampled, tick));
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

/* A new lock counts only if the thread is still in its stack. Or else a sampler that is preempted just here
 * would give the stack the owner of the thread's next wait, and then all ticks that it has missed. */
static struct lock_chain *find_chain(struct sample_context *context, const struct sampled_thread *sampled,
                                     struct thread_snapshot snapshot, struct lock_chain *earlier)
{
    struct jvm_lock lock;
    enum jvm_lookup_result lookup =
        jvm_lock_awaited(&sampled->thread, jvm_wait_of(snapshot.contention), &lock);
    if (lookup != JVM_FOUND)
        return lookup == JVM_GC_ACTIVE ? earlier : NULL;
    bool is_new = !earlier || earlier->hops[0]->address != lock.address;
    if (is_new && sampled->has_fingerprint &&
        !jvm_fingerprint_unchanged(&sampled->thread, &sampled->fingerprint))
        return earlier;
    return lock_owners_find(context->owners, &sampled->thread, sampled->name.pool, snapshot.stack, &lock,
                            earlier);
}

void sampled_thread_record(struct sample_context *context, struct sampled_thread *sampled,
                           struct thread_snapshot snapshot, uint64_t tick)
{
    bool unchanged = !sampled->is_pending && thread_snapshot_equals(snapshot, sampled->snapshot);
    struct lock_chain *lock = NULL;
    if (snapshot.contention && context->owners && jvm_can_read_locks())
        lock = find_chain(context, sampled, snapshot, unchanged ? sampled->lock : NULL);
    if (unchanged && lock == sampled->lock)
        return;
    if (!unchanged)
        sampled_thread_end_wait(context, sampled, tick);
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
    open_request_remap(sampled->request, compaction);
    name_period_remap(&sampled->name, compaction);
    origin_pool_remap(sampled->origin, compaction);
}
