#include "agent/track.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum {
    WALK_ATTEMPTS = 4,
    /* See stand_in. A thread's shares are then off by 1/(e * 40) at most, which is under one point. */
    STAND_IN_TICKS = 40,
};

static void emit(const struct span_sink *sink, const struct track *track, uint32_t stack, uint64_t end)
{
    if (end > track->since && stack != STACK_ROOT)
        sink->take(sink->context, &(struct span){track->identity->name, track->identity->pool, stack,
                                                 track->since, end - track->since});
}

static void cut_span(struct tracker *tracker, struct track *track, uint64_t tick)
{
    if (tick <= track->since)
        return;
    emit(&tracker->sink, track, track->stack, tick);
    track->since = tick;
    track->earlier_stack = track->stack;
}

static void resolve(struct track *track, uint32_t stack, int64_t found_ns)
{
    track->stack = stack;
    track->found_ns = found_ns;
    track->pending = false;
}

/* A signal takes microseconds to arrive, and the thread may have left Java code by then. Charging the tick
 * to where it went would count native calls twice: once when a tick finds them, and once more in this way.
 * So the tick decides between Java and native code, and a recent answer from that side gives the stack. */
static uint32_t stand_in(struct stand_in *recent, uint64_t ticks, uint32_t otherwise)
{
    if (recent->ticks == 0 || ticks > recent->ticks)
        return otherwise;
    recent->ticks -= (uint32_t)ticks;
    return recent->stack;
}

static uint32_t for_no_answer(const struct tracker *tracker, const struct track *track)
{
    struct stand_in recent = track->stand_ins[track->asked_running];
    return stand_in(&recent, tracker->tick - track->since, stack_table_gap(tracker->stacks, GAP_NO_ANSWER));
}

static void release_mailbox(struct track *track)
{
    mailbox_release(track->mailbox);
    track->mailbox = NULL;
}

static const struct answer *answer_of(const struct track *track)
{
    return track->mailbox ? mailbox_answer(track->mailbox) : NULL;
}

void track_collect(struct tracker *tracker, struct track *track)
{
    const struct answer *answer = answer_of(track);
    if (!answer || answer->time_ns > tracker->known_ns)
        return;
    if (track->pending) {
        struct stack_ids ids = {0};
        enum jvm_outcome outcome = stack_table_id(tracker->stacks, answer->outcome, &answer->stack, &ids);
        uint32_t stack = ids.whole;
        if (outcome == JVM_NOT_YET)
            return;
        if (outcome == JVM_STACK && jvm_walks_others())
            track->stand_ins[answer->stack.running] = (struct stand_in){stack, STAND_IN_TICKS};
        if (answer->stack.running != track->asked_running)
            stack = stand_in(&track->stand_ins[track->asked_running], tracker->tick - track->since, stack);
        resolve(track, stack, answer->time_ns);
    }
    release_mailbox(track);
}

/* The span of a signal that is under way cannot wait any longer. */
static void give_up_waiting(struct tracker *tracker, struct track *track)
{
    if (track->pending && track->mailbox)
        resolve(track, for_no_answer(tracker, track), 0);
}

static void found(struct tracker *tracker, struct track *track, uint32_t stack, uint64_t tick)
{
    if (!track->pending && stack == track->stack)
        return;
    if (!track->pending)
        cut_span(tracker, track, tick);
    resolve(track, stack, monotonic_ns());
}

/* A thread with a signal pending cannot move before it answers, so all ticks until then are that answer's. */
static void ask(struct tracker *tracker, struct track *track, bool running, uint64_t tick)
{
    if (!tracker->signal_checked)
        mailboxes_check_signal();
    tracker->signal_checked = true;
    if (track->mailbox && mailbox_is_lost(track->mailbox)) {
        give_up_waiting(tracker, track);
        release_mailbox(track);
    }
    if (track->mailbox) {
        if (!track->pending) /* it has been seen elsewhere since, so it blocks the signal */
            found(tracker, track, stack_table_gap(tracker->stacks, GAP_NO_ANSWER), tracker->tick);
        return;
    }
    track->mailbox = mailbox_ask(&track->thread, &tracker->stack);
    track->asked_running = running;
    tracker->signals += track->mailbox != NULL;
    if (!track->mailbox && jvm_walks_others()) {
        found(tracker, track, stack_table_gap(tracker->stacks, GAP_NO_ANSWER), tick);
    } else if (!track->pending) { /* on an unknown JVM also without a mailbox: all take turns at those */
        cut_span(tracker, track, tick);
        track->pending = true;
    }
}

static bool keep_proof(struct track *track, const struct jvm_proof *proof)
{
    int32_t *words = track->proof.words;
    if (!words || proof->count != track->proof.count)
        words = realloc(words, (proof->count + (size_t)1) * sizeof *words);
    if (!words)
        return false;
    memcpy(words, proof->words, proof->count * sizeof *words);
    track->proof = *proof;
    track->proof.words = words;
    return true;
}

void track_look_back(struct tracker *tracker, struct track *track, uint64_t ticks)
{
    const struct jvm_proof *earlier =
        track->has_base && track->code_epoch == tracker->code_epoch ? &track->proof : NULL;
    enum jvm_outcome outcome = jvm_walk_other(&track->thread, earlier, &tracker->stack, &tracker->proof);
    bool running = outcome == JVM_RUNNING;
    for (int i = 1; i < WALK_ATTEMPTS && outcome == JVM_MOVED; i++)
        outcome = jvm_walk_other(&track->thread, earlier, &tracker->stack, &tracker->proof);
    track->proven = false;
    if (outcome == JVM_RUNNING || outcome == JVM_MOVED) { /* either way, it is not blocked */
        ask(tracker, track, running, tracker->tick - ticks);
        return;
    }
    if (track->pending && answer_of(track))
        return; /* it answered during this pass, so it was still there at the tick */
    tracker->walks++;
    give_up_waiting(tracker, track);
    struct stack_ids ids = {.base = track->base_id};
    outcome = stack_table_id(tracker->stacks, outcome, &tracker->stack, &ids);
    bool good = outcome == JVM_STACK || outcome == JVM_NO_FRAMES;
    /* The end of a thread that is not Java's is reported late, and the ticks until then are nobody's. */
    found(tracker, track, outcome == JVM_ENDED ? STACK_ROOT : ids.whole, tracker->tick - ticks);
    track->base_id = ids.base;
    track->has_base = track->proven = good && keep_proof(track, &tracker->proof);
    track->code_epoch = tracker->code_epoch;
}

void track_look(struct tracker *tracker, struct track *track)
{
    if (!track->proven || track->code_epoch != tracker->code_epoch ||
        !jvm_proof_holds(&track->thread, &track->proof))
        track_look_back(tracker, track, 0);
}

static void close_span(struct tracker *tracker, struct track *track, int64_t time_ns, uint64_t tick)
{
    struct stand_in recent = track->pending ? track->stand_ins[track->asked_running] : (struct stand_in){0};
    track_collect(tracker, track);
    release_mailbox(track);
    /* A stack that was found after the change belongs to what the thread did next. The change came within
     * microseconds of the tick, so the last stack under this name is as good as a look just before. */
    if (track->pending || track->found_ns > time_ns)
        track->stack =
            stand_in(&recent, tick - track->since,
                     track->earlier_stack != STACK_ROOT ? track->earlier_stack
                                                        : stack_table_gap(tracker->stacks, GAP_CHANGED));
    cut_span(tracker, track, tick);
}

void track_rename(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick)
{
    if (track->identity)
        close_span(tracker, track, change->time_ns, tick);
    thread_change_free(track->identity);
    *track = (struct track){.thread = {.id = change->id, .tid = change->tid},
                            .proof = track->proof, /* for its buffer */
                            .place = track->place,
                            .identity = change,
                            .since = tick,
                            .pending = true};
}

void track_end(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick)
{
    close_span(tracker, track, change->time_ns, tick);
    thread_change_free(change);
}

void track_clear(struct track *track)
{
    release_mailbox(track);
    thread_change_free(track->identity);
    free(track->proof.words);
}

void track_report(const struct tracker *tracker, const struct track *track, const struct span_sink *sink)
{
    emit(sink, track, track->pending ? for_no_answer(tracker, track) : track->stack, tracker->tick);
}
