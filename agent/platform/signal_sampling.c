#include "agent/platform/signal_sampling.h"

#include "agent/platform/request_sampling.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/thread.h"

/* For how many ticks a thread's last stack may be reused in place of a new one. With this bound, reuse shifts
 * a thread's shares by 1/(e * 40) at most, which is under one percentage point. */
enum { MAX_REUSE_TICKS = 40 };

uint32_t reuse_last_stack(struct last_stack *last, uint64_t ticks, uint32_t otherwise)
{
    if (last->ticks_left == 0 || ticks > last->ticks_left)
        return otherwise;
    last->ticks_left -= (uint32_t)ticks;
    return last->stack;
}

struct thread_snapshot snapshot_for_pending_batch(const struct sample_context *context,
                                                  const struct sampled_thread *sampled, uint64_t end_tick)
{
    if (context->uses_fallback)
        return snapshot_without_stack(context, NO_STACK_FALLBACK_SLOW);
    struct last_stack last = sampled->last_stacks[sampled->was_running];
    uint32_t unknown = stack_table_placeholder(context->stacks, NO_STACK_SIGNAL_UNANSWERED);
    uint32_t stack = reuse_last_stack(&last, end_tick - sampled->first_tick, unknown);
    return snapshot_in_stack(context, stack, JVM_RUNNABLE);
}

void give_up_on_signal(struct sample_context *context, struct sampled_thread *sampled, uint64_t end_tick)
{
    if (sampled_thread_awaits_stack(sampled))
        sampled_thread_set_snapshot(sampled, snapshot_for_pending_batch(context, sampled, end_tick), 0);
}

void cancel_signal(struct sampled_thread *sampled)
{
    signal_slot_release(sampled->slot);
    sampled->slot = NULL;
}

/* How long to wait before the next signal, so that a thread spends at most a fifth of its time walking its
 * own stack. The limit for each frame leaves out time for which the handler was preempted. */
static int64_t backoff_ns(const struct signal_result *result)
{
    const int64_t max_per_frame_ns = 20 * NS_PER_US;
    return 4 * earlier_of(result->walk_ns, result->stack.count * max_per_frame_ns);
}

static void resolve_pending_batch(struct sample_context *context, struct sampled_thread *sampled,
                                  const struct signal_result *result)
{
    struct stack_ids ids = {0};
    enum jvm_walk_result outcome = stack_table_intern(context->stacks, result->outcome, &result->stack, &ids);
    uint32_t stack = ids.whole;
    if (outcome == JVM_STACK) {
        sampled->last_stacks[result->stack.running] =
            (struct last_stack){.stack = stack,
                                .ticks_left = MAX_REUSE_TICKS,
                                .is_unread = sampled->signal_is_unread || result->has_left_request};
        sampled->next_signal_ns = result->time_ns + backoff_ns(result);
    }
    if (result->stack.running != sampled->was_running)
        stack = reuse_last_stack(&sampled->last_stacks[sampled->was_running],
                                 context->tick - sampled->first_tick, stack);
    sampled_thread_set_snapshot(sampled, snapshot_in_stack(context, stack, result->stack.activity),
                                result->time_ns);
    if (result->has_left_request)
        detach_batch_from_request(context, sampled);
}

void collect_signal_result(struct sample_context *context, struct sampled_thread *sampled)
{
    if (!sampled->slot)
        return;
    const struct signal_result *result = signal_slot_result(sampled->slot);
    if (!result || result->time_ns > context->pass_ns)
        return;
    if (sampled->is_pending)
        resolve_pending_batch(context, sampled, result);
    cancel_signal(sampled);
}

static void open_pending_batch(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick)
{
    if (sampled->is_pending)
        return;
    sampled_thread_end_wait(context, sampled, tick);
    sampled_thread_split_batch(context, sampled, tick);
    sampled_thread_set_lock(sampled, NULL);
    sampled->is_pending = true;
    sampled->has_fingerprint = false;
}

bool defer_to_signal_handler(struct sample_context *context, struct sampled_thread *sampled)
{
    if (!sampled->slot || !signal_slot_has_arrived(sampled->slot))
        return false;
    open_pending_batch(context, sampled, context->tick);
    return true;
}

static void record_no_answer(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick)
{
    sampled_thread_record(context, sampled, snapshot_without_stack(context, NO_STACK_SIGNAL_UNANSWERED),
                          tick);
}

/* A signal takes a few microseconds to arrive, and nearly the same time each time. In a loop that spends
 * about that long in Java code and then in a native call, nearly all signals would arrive in the call, and
 * the rest at the very start or end of the Java code, whose stacks would then be reused for all of it. So
 * once a signal has missed the Java code, we send the next ones after a random delay, until one hits.
 *
 * A thread that was blocked at the last tick gets no delay, since it could enter another wait meanwhile. */
static void delay_signal_after_a_miss(const struct sample_context *context,
                                      const struct sampled_thread *sampled)
{
    const uint64_t max_delay_ns = 8 * NS_PER_US; /* about twice a signal's latency */
    const bool running = true;
    bool has_missed = sampled->last_stacks[running].ticks_left < MAX_REUSE_TICKS;
    if (has_missed && !sampled->is_pending && sampled->snapshot.state == STATE_RUNNING)
        thread_spin((int64_t)(random_at((uint64_t)sampled->thread.tid, context->tick) % max_delay_ns));
}

void signal_running_thread(struct sample_context *context, struct sampled_thread *sampled, bool was_running,
                           uint64_t tick)
{
    if (!context->signal_checked)
        signal_slots_check_signal();
    context->signal_checked = true;
    if (sampled->slot && signal_slot_is_lost(sampled->slot)) {
        give_up_on_signal(context, sampled, context->tick);
        cancel_signal(sampled);
    }
    if (sampled->slot) {
        /* A thread cannot run before it has handled a pending signal, so the result will hold for all ticks
         * until then. But if we have seen the thread elsewhere since the signal, it blocks the signal. */
        if (!sampled->is_pending)
            record_no_answer(context, sampled, context->tick);
        return;
    }
    uint32_t last_stack = sampled->last_stacks[was_running].stack;
    if (context->pass_ns < sampled->next_signal_ns && last_stack != STACK_ROOT) {
        sampled_thread_record(context, sampled, snapshot_in_stack(context, last_stack, JVM_RUNNABLE), tick);
        return;
    }
    delay_signal_after_a_miss(context, sampled);
    sampled->slot = signal_request(&sampled->thread, &context->stack, NULL,
                                   context->has_reading ? &context->reading.witnesses : NULL);
    sampled->was_running = was_running;
    if (!sampled->slot) {
        record_no_answer(context, sampled, tick);
        return;
    }
    context->signals++;
    open_pending_batch(context, sampled, tick);
}
