#include "agent/platform/thread_sampling.h"

#include <stdlib.h>

#include "agent/platform/blocked_sampling.h"
#include "agent/platform/fallback_sampling.h"
#include "agent/platform/request_sampling.h"
#include "agent/platform/signal_sampling.h"

static void sample_with_walker(struct sample_context *context, struct sampled_thread *sampled)
{
    if (!sampled->has_fingerprint || sampled->code_epoch != context->code_epoch) {
        walk_blocked_thread(context, sampled, 0, AT_TICK_UNREAD);
        return;
    }
    /* With native frames, a thread that runs is signalled whether it is in Java code or not. */
    enum state_at_tick at_tick = AT_TICK_UNREAD;
    if (!context->stack.native)
        at_tick = jvm_runs_java(sampled->thread.id) ? AT_TICK_IN_JAVA : AT_TICK_OUTSIDE_JAVA;
    if (at_tick != AT_TICK_IN_JAVA && jvm_fingerprint_unchanged(&sampled->thread, &sampled->fingerprint))
        resample_unmoved_thread(context, sampled, 0);
    else
        walk_blocked_thread(context, sampled, 0, at_tick);
}

static bool seems_running(const struct sample_context *context, const struct sampled_thread *sampled)
{
    if (sampled->is_pending)
        return !context->uses_fallback; /* it has been signalled */
    return sampled->snapshot.state == STATE_RUNNING;
}

static void report_cpu_times(struct sample_context *context, struct sampled_thread *sampled)
{
    struct jvm_cpu_times added;
    if (!schedstat_read(&context->schedstat_due_ns, context->pass_ns, sampled->thread.tid,
                        &sampled->schedstat, &added))
        return;
    uint32_t pool = origin_pool_name(sampled->origin);
    if (pool == NO_TEXT)
        pool = sampled->name.pool;
    context->sink.add_cpu(context->sink.context, sampled->match_state.matches, pool, &added);
}

void sample_thread(struct sample_context *context, struct sampled_thread *sampled)
{
    if (context->uses_fallback)
        sample_in_fallback(context, sampled);
    else
        sample_with_walker(context, sampled);
    sample_request(context, sampled);
    if (seems_running(context, sampled))
        report_cpu_times(context, sampled);
}

void collect_pending_stack(struct sample_context *context, struct sampled_thread *sampled)
{
    if (sampled->fallback)
        collect_fallback_stack(context, sampled);
    else
        collect_signal_result(context, sampled);
}

/* For a batch that got no stack before a rename or the thread's end. That change came within microseconds of
 * the tick, so the last stack under the old name is as good as a sample just before the change. */
static struct thread_snapshot last_snapshot_under_name(const struct sample_context *context,
                                                       const struct sampled_thread *sampled,
                                                       struct last_stack last, uint64_t end_tick)
{
    uint32_t stack = reuse_last_stack(&last, end_tick - sampled->first_tick, STACK_ROOT);
    if (stack != STACK_ROOT)
        return snapshot_in_stack(context, stack, JVM_RUNNABLE);
    if (sampled->previous.stack != STACK_ROOT)
        return sampled->previous;
    return snapshot_without_stack(context, NO_STACK_THREAD_CHANGED);
}

/* Emits the last batch under the thread's current name, which it gave up at change_ns. */
static void close_batch(struct sample_context *context, struct sampled_thread *sampled, int64_t change_ns,
                        uint64_t end_tick)
{
    /* Copied first, since the result that we collect next may be from after the change. */
    struct last_stack last = {0};
    if (sampled->is_pending)
        last = sampled->last_stacks[sampled->was_running];
    collect_pending_stack(context, sampled);
    cancel_signal(sampled);
    sampled_thread_forget_stack(sampled);
    sampled_thread_end_wait(context, sampled, end_tick);
    /* A stack that was taken after the change belongs to what the thread did next. */
    if (sampled->is_pending || sampled->snapshot_ns > change_ns)
        sampled_thread_set_snapshot(sampled, last_snapshot_under_name(context, sampled, last, end_tick), 0);
    sampled_thread_split_batch(context, sampled, end_tick);
    sampled_thread_set_lock(sampled, NULL);
}

void apply_thread_name(struct sample_context *context, struct sampled_thread *sampled,
                       const struct thread_change *change, uint64_t tick)
{
    bool is_first_name = sampled->name.thread == NO_TEXT;
    struct name_period name = {
        .thread = label_texts_intern(context->texts, change->name),
        .pool = label_texts_intern(context->texts, change->pool),
        .start_ns = change->time_ns,
        .is_birth_name = is_first_name && !change->was_known && change->time_ns > context->start_ns,
    };
    if (name.is_birth_name) {
        sampled->schedstat.has_times = true; /* a new thread starts from zero */
        sampled->before_request = AFTER_BIRTH;
    }
    if (!is_first_name) {
        sampled->match_state.has_returned = change->match_state.has_returned;
        close_batch(context, sampled, change->time_ns, tick);
        end_request_at_rename(context, sampled, tick);
        origin_pool_note_rename(&sampled->origin, &sampled->name, &name, context->texts, &context->sink);
    }
    *sampled = (struct sampled_thread){
        .thread = {.id = change->id, .tid = change->tid},
        .fingerprint = sampled->fingerprint, /* only to keep its buffer */
        .is_cold = sampled->is_cold,
        .tier_index = sampled->tier_index,
        .name = name,
        .match_state = change->match_state,
        .executor = sampled->executor,
        .origin = sampled->origin,
        .schedstat = sampled->schedstat,
        .request = sampled->request,
        .request_cache = sampled->request_cache,
        .before_request = sampled->before_request,
        .ended_serial = sampled->ended_serial,
        .unseen = sampled->unseen,
        .first_tick = tick,
        .is_pending = true,
    };
}

void apply_thread_leave(struct sample_context *context, struct sampled_thread *sampled,
                        const struct thread_change *change, uint64_t tick)
{
    close_batch(context, sampled, change->time_ns, tick);
    end_request(context, sampled, tick);
    sampled->before_request = AFTER_REQUEST;
    sampled_thread_set_snapshot(sampled, (struct thread_snapshot){.stack = STACK_ROOT}, 0);
    sampled->match_state = change->match_state;
    sampled->is_filtered_out = true;
}

void report_open_batch(const struct sample_context *context, const struct sampled_thread *sampled,
                       const struct batch_sink *sink)
{
    struct thread_snapshot snapshot = sampled->snapshot;
    if (sampled->is_pending)
        snapshot = snapshot_for_pending_batch(context, sampled, context->tick);
    struct thread_sample sample = sampled_thread_sample(context, sampled, snapshot);
    sampled_thread_emit(sampled, &sample, context->tick, sink);
    if (sink->add_request)
        report_open_request(context, sampled, &sample, sink);
}

void end_thread_sampling(struct sample_context *context, struct sampled_thread *sampled)
{
    cancel_signal(sampled);
    sampled_thread_forget_stack(sampled);
    sampled_thread_set_lock(sampled, NULL);
    open_request_free(context->requests, sampled->request);
    free(sampled->request_cache);
    origin_pool_free(sampled->origin);
    free(sampled->fingerprint.words);
}
