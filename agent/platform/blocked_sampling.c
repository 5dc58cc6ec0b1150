#include "agent/platform/blocked_sampling.h"

#include <stdlib.h>
#include <string.h>

#include "agent/platform/peer_sampling.h"
#include "agent/platform/request_reading.h"
#include "agent/platform/signal_sampling.h"
#include "base/minmax.h"

enum { WALK_ATTEMPTS = 4 };

/* False if memory is short. */
static bool save_fingerprint(struct sampled_thread *sampled, const struct jvm_fingerprint *fingerprint)
{
    int32_t *words = sampled->fingerprint.words;
    if (!words || fingerprint->count != sampled->fingerprint.count)
        words = realloc(words, (fingerprint->count + (size_t)1) * sizeof *words);
    if (!words)
        return false;
    memcpy(words, fingerprint->words, fingerprint->count * sizeof *words);
    sampled->fingerprint = *fingerprint;
    sampled->fingerprint.words = words;
    return true;
}

/* Walks into the context's buffers, and tries again if the stack changes during the walk. Sets *at_tick if
 * the first attempt is the tick's first read. */
static enum jvm_walk_result walk_with_retries(struct sample_context *context, struct sampled_thread *sampled,
                                              enum state_at_tick *at_tick)
{
    const struct jvm_fingerprint *earlier = NULL;
    if (sampled->has_prefix && sampled->code_epoch == context->code_epoch)
        earlier = &sampled->fingerprint;
    enum jvm_walk_result outcome = JVM_ENDED;
    if (!jvm_has_ended(&sampled->thread))
        outcome = jvm_walk_remote(&sampled->thread, earlier, &context->stack, &context->fingerprint);
    if (*at_tick == AT_TICK_UNREAD)
        *at_tick = outcome == JVM_RUNNING ? AT_TICK_IN_JAVA : AT_TICK_OUTSIDE_JAVA;
    for (int attempt = 1; attempt < WALK_ATTEMPTS && outcome == JVM_MOVED; attempt++)
        outcome = jvm_walk_remote(&sampled->thread, earlier, &context->stack, &context->fingerprint);
    return outcome;
}

static void read_request_after_walk(struct sample_context *context, struct sampled_thread *sampled,
                                    enum jvm_walk_result outcome)
{
    read_request_with_stack(context, sampled, /* has_moved: */ true,
                            outcome == JVM_STACK ? &context->fingerprint : NULL);
}

/* A walk, whose frames are in the context's buffers. */
struct blocked_walk {
    enum jvm_walk_result outcome;
    bool is_interned;
    enum jvm_walk_result interned; /* the result of stack_table_intern */
    struct stack_ids ids;
};

/* Interns the walk, unless that has been done. A carrier's stack stays STACK_ROOT. */
static void intern_walk(struct sample_context *context, const struct sampled_thread *sampled,
                        struct blocked_walk *walk)
{
    if (walk->is_interned)
        return;
    walk->is_interned = true;
    walk->ids = (struct stack_ids){.whole = STACK_ROOT, .prefix = sampled->prefix_stack};
    walk->interned = walk->outcome;
    if (walk->outcome != JVM_CARRYING)
        walk->interned = stack_table_intern(context->stacks, walk->outcome, &context->stack, &walk->ids);
}

/* Whether a new wait is idle depends on the bytecode of all its frames, so a walk that stopped at the prefix
 * is repeated without it. That happens once for each distinct wait. */
static bool needs_whole_walk(struct sample_context *context, const struct sampled_thread *sampled,
                             struct blocked_walk *walk)
{
    if (walk->outcome != JVM_STACK || !context->stack.on_prefix)
        return false;
    intern_walk(context, sampled, walk);
    return walk->interned == JVM_STACK &&
           stack_table_flags(context->stacks, walk->ids.whole) & STACK_FLAG_UNDECIDED;
}

/* A move that is dated earlier takes the change of request with it. What was read since then was read of the
 * earlier stack. */
static void backdate_request(struct sampled_thread *sampled, uint64_t tick)
{
    sampled->unread_tick = min_u64(sampled->unread_tick, tick);
    struct open_request *request = sampled->request;
    if (request && request->first_tick < tick)
        request->confirmed_tick = min_u64(request->confirmed_tick, tick - 1);
}

/* Records the walk, and saves its fingerprint. */
static void record_walk(struct sample_context *context, struct sampled_thread *sampled,
                        struct blocked_walk *walk, uint64_t tick)
{
    intern_walk(context, sampled, walk);
    enum jvm_walk_result outcome = walk->interned;
    /* Two outcomes leave the stack STACK_ROOT, so that no ticks are counted. A carrier's ticks belong to its
     * virtual thread. And we hear of the end of some threads only later. */
    uint32_t stack = outcome == JVM_ENDED ? STACK_ROOT : walk->ids.whole;
    struct thread_snapshot snapshot = snapshot_in_stack(context, stack, context->stack.activity);
    if (outcome == JVM_STACK)
        add_peer_to_snapshot(context, sampled, &context->fingerprint, &snapshot);

    bool saved = false;
    if (outcome == JVM_STACK || outcome == JVM_NO_FRAMES)
        saved = save_fingerprint(sampled, &context->fingerprint);
    sampled->has_fingerprint = saved;
    sampled->has_prefix = saved;
    sampled->prefix_stack = walk->ids.prefix;
    sampled->code_epoch = context->code_epoch;
    sampled_thread_record(context, sampled, snapshot, tick);
    if (tick < context->tick && sampled->first_tick == tick)
        backdate_request(sampled, tick);
}

void walk_blocked_thread(struct sample_context *context, struct sampled_thread *sampled,
                         uint64_t backdate_ticks, enum state_at_tick at_tick)
{
    if (defer_to_signal_handler(context, sampled))
        return;
    struct blocked_walk walk = {.outcome = walk_with_retries(context, sampled, &at_tick)};
    read_request_after_walk(context, sampled, walk.outcome);
    if (needs_whole_walk(context, sampled, &walk)) {
        sampled->has_prefix = false;
        walk = (struct blocked_walk){.outcome = walk_with_retries(context, sampled, &at_tick)};
        read_request_after_walk(context, sampled, walk.outcome);
    }
    enum jvm_walk_result outcome = walk.outcome;
    sampled->has_fingerprint = false;
    if (defer_to_signal_handler(context, sampled)) {
        context->has_reading = false; /* it is newer than the handler's stack */
        return;
    }
    if (outcome == JVM_RUNNING || outcome == JVM_MOVED) { /* either way, the thread is not blocked */
        signal_running_thread(context, sampled, at_tick == AT_TICK_IN_JAVA, context->tick - backdate_ticks);
        return;
    }
    context->walks++;
    if (at_tick == AT_TICK_IN_JAVA && outcome == JVM_STACK) { /* it has left Java code since the tick */
        const bool running = true;
        uint32_t stack = reuse_last_stack(&sampled->last_stacks[running], 1, STACK_ROOT);
        if (stack != STACK_ROOT) {
            sampled_thread_record(context, sampled, snapshot_in_stack(context, stack, JVM_RUNNABLE),
                                  context->tick);
            return;
        }
    }
    /* A thread with an unanswered signal has been blocked here since just after we sent the signal, so the
     * ticks that this pass missed belong here too. */
    if (sampled_thread_awaits_stack(sampled))
        backdate_ticks = context->missed_ticks;
    give_up_on_signal(context, sampled, context->tick - backdate_ticks);
    record_walk(context, sampled, &walk, context->tick - backdate_ticks);
}

static struct thread_snapshot current_snapshot(const struct sample_context *context,
                                               struct sampled_thread *sampled)
{
    /* A park, wait or sleep cannot end without changing the stack. With native frames, an unchanged
     * fingerprint shows that the thread has not run at all. */
    enum thread_state state = sampled->snapshot.state;
    if (state == STATE_WAITING || state == STATE_SLEEPING || context->stack.native)
        return sampled->snapshot;
    return snapshot_in_stack(context, sampled->snapshot.stack, jvm_activity(&sampled->thread));
}

void resample_unmoved_thread(struct sample_context *context, struct sampled_thread *sampled,
                             uint64_t backdate_ticks)
{
    read_request_with_stack(context, sampled, /* has_moved: */ false, &sampled->fingerprint);
    struct thread_snapshot snapshot = current_snapshot(context, sampled);
    add_peer_to_snapshot(context, sampled, &sampled->fingerprint, &snapshot);
    if (thread_snapshot_equals(snapshot, sampled->snapshot) ||
        jvm_fingerprint_unchanged(&sampled->thread, &sampled->fingerprint)) {
        sampled_thread_record(context, sampled, snapshot, context->tick - backdate_ticks);
        return;
    }
    /* The thread moved while we read its state, so that state may belong to its next stack. To move so soon
     * after the caller checked the fingerprint, it must have been running. */
    sampled_thread_record(context, sampled, snapshot_in_stack(context, sampled->snapshot.stack, JVM_RUNNABLE),
                          context->tick);
    sampled->has_fingerprint = false;
}
