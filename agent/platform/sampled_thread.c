#include "agent/platform/sampled_thread.h"

#include <stdlib.h>
#include <string.h>

#include "agent/platform/thread_batches.h"
#include "base/clock.h"

enum {
    WALK_ATTEMPTS = 4,
    /* See stand_in. A thread's shares are then off by 1/(e * 40) at most, which is under one point. */
    STAND_IN_TICKS = 40,
};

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

static struct scene for_no_answer(const struct tracker *tracker, const struct track *track, uint64_t end)
{
    if (tracker->uses_fallback)
        return tracker_gap_scene(tracker, GAP_NO_SNAPSHOT);
    struct stand_in recent = track->stand_ins[track->asked_running];
    uint32_t gap = stack_table_gap(tracker->stacks, GAP_NO_ANSWER);
    return tracker_scene(tracker, stand_in(&recent, end - track->since, gap), JVM_BUSY);
}

static void release_mailbox(struct track *track)
{
    mailbox_release(track->mailbox);
    track->mailbox = NULL;
}

/* A thread gives a fifth of its time at most to walking its own stack. The limit for each frame leaves out
 * the time for which it was preempted. */
static int64_t rest_after(const struct answer *answer)
{
    const int64_t most_per_frame_ns = 20 * NS_PER_US;
    return 4 * earlier_of(answer->walk_ns, answer->stack.count * most_per_frame_ns);
}

static void collect_answer(struct tracker *tracker, struct track *track)
{
    const struct answer *answer = track->mailbox ? mailbox_answer(track->mailbox) : NULL;
    if (!answer || answer->time_ns > tracker->known_ns)
        return;
    if (track->pending) {
        struct stack_ids ids = {0};
        enum jvm_outcome outcome = stack_table_id(tracker->stacks, answer->outcome, &answer->stack, &ids);
        uint32_t stack = ids.whole;
        if (outcome == JVM_STACK) {
            track->stand_ins[answer->stack.running] = (struct stand_in){stack, STAND_IN_TICKS};
            track->next_signal_ns = answer->time_ns + rest_after(answer);
        }
        if (answer->stack.running != track->asked_running)
            stack = stand_in(&track->stand_ins[track->asked_running], tracker->tick - track->since, stack);
        track_resolve(track, tracker_scene(tracker, stack, answer->stack.activity), answer->time_ns);
    }
    release_mailbox(track);
}

/* The span of a signal that is under way cannot wait any longer, and is to end at that tick. */
static void give_up_waiting(struct tracker *tracker, struct track *track, uint64_t end)
{
    if (track_awaits_answer(track))
        track_resolve(track, for_no_answer(tracker, track, end), 0);
}

void track_forget_stack(struct track *track)
{
    track->proven = track->has_base = false;
    jvm_snapshots_close(track->snapshots);
    track->snapshots = NULL;
}

/* A snapshot stands for the latest tick before it was taken, and for all ticks until the next one. */
static void collect_snapshot(struct tracker *tracker, struct track *track)
{
    int64_t time_ns = 0;
    enum jvm_outcome taken =
        jvm_snapshots_take(track->snapshots, tracker->known_ns, &tracker->stack, &time_ns);
    if (taken == JVM_RUNNING)
        return;
    tracker->walks++;
    struct stack_ids ids = {0};
    enum jvm_outcome named = stack_table_id(tracker->stacks, taken, &tracker->stack, &ids);
    struct scene scene = tracker_scene(tracker, ids.whole, tracker->stack.activity);
    if (!track->pending && scene_equals(scene, track->scene))
        return;
    if (!track->pending)
        track_cut_span(tracker, track, tracker->tick - 1);
    track_resolve(track, scene, time_ns);
    if (named != taken)
        track_forget_stack(track);
}

/* The stack comes later, to collect_snapshot. A thread that runs may be paused by the collector meanwhile. */
static void look_in_fallback(struct tracker *tracker, struct track *track)
{
    enum thread_state state = track->scene.state;
    if (!track->snapshots)
        track->snapshots = jvm_snapshots_open(&track->thread, tracker->stack.capacity);
    else if (!track->pending && (state == STATE_RUNNING || state == STATE_PAUSED))
        track_found(tracker, track,
                    tracker_scene(tracker, track->scene.stack, jvm_snapshots_activity(track->snapshots)),
                    tracker->tick);
}

void track_collect(struct tracker *tracker, struct track *track)
{
    if (track->snapshots)
        collect_snapshot(tracker, track);
    else
        collect_answer(tracker, track);
}

static void open_pending_span(struct tracker *tracker, struct track *track, uint64_t tick)
{
    if (track->pending)
        return;
    track_cut_span(tracker, track, tick);
    track_set_hold(track, NULL);
    track->pending = true;
    track->proven = false;
}

/* A thread that is in the handler, or was during this pass, is where its answer will say. That holds also for
 * an answer that was given up for late. */
static bool is_answering(struct tracker *tracker, struct track *track)
{
    if (!track->mailbox || !mailbox_has_arrived(track->mailbox))
        return false;
    open_pending_span(tracker, track, tracker->tick);
    return true;
}

/* A thread with a signal pending cannot move before it answers, so all ticks until then are that answer's. */
static void ask(struct tracker *tracker, struct track *track, bool running, uint64_t tick)
{
    if (!tracker->signal_checked)
        mailboxes_check_signal();
    tracker->signal_checked = true;
    if (track->mailbox && mailbox_is_lost(track->mailbox)) {
        give_up_waiting(tracker, track, tracker->tick);
        release_mailbox(track);
    }
    if (track->mailbox) {
        if (!track->pending) /* it has been seen elsewhere since, so it blocks the signal */
            track_found(tracker, track, tracker_gap_scene(tracker, GAP_NO_ANSWER), tracker->tick);
        return;
    }
    if (tracker->known_ns < track->next_signal_ns && track->stand_ins[running].stack != STACK_ROOT) {
        track_found(tracker, track, tracker_scene(tracker, track->stand_ins[running].stack, JVM_BUSY), tick);
        return;
    }
    track->mailbox = mailbox_ask(&track->thread, &tracker->stack, NULL);
    track->asked_running = running;
    tracker->signals += track->mailbox != NULL;
    if (!track->mailbox)
        track_found(tracker, track, tracker_gap_scene(tracker, GAP_NO_ANSWER), tick);
    else
        open_pending_span(tracker, track, tick);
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

/* Where the tick found a thread. It may cross between any two reads, so the first alone decides: if a later
 * one could overrule it, one side would get more than its share. */
enum side { SIDE_UNREAD, SIDE_JAVA, SIDE_OUTSIDE };

static void walk(struct tracker *tracker, struct track *track, uint64_t ticks, enum side side)
{
    if (is_answering(tracker, track))
        return;
    const struct jvm_proof *earlier =
        track->has_base && track->code_epoch == tracker->code_epoch ? &track->proof : NULL;
    enum jvm_outcome outcome =
        jvm_has_ended(&track->thread)
            ? JVM_ENDED
            : jvm_walk_other(&track->thread, earlier, &tracker->stack, &tracker->proof);
    bool running = side == SIDE_UNREAD ? outcome == JVM_RUNNING : side == SIDE_JAVA;
    for (int i = 1; i < WALK_ATTEMPTS && outcome == JVM_MOVED; i++)
        outcome = jvm_walk_other(&track->thread, earlier, &tracker->stack, &tracker->proof);
    track->proven = false;
    if (is_answering(tracker, track))
        return;
    if (outcome == JVM_RUNNING || outcome == JVM_MOVED) { /* either way, it is not blocked */
        ask(tracker, track, running, tracker->tick - ticks);
        return;
    }
    tracker->walks++;
    uint32_t java_stack =
        running && outcome == JVM_STACK ? stand_in(&track->stand_ins[true], 1, STACK_ROOT) : STACK_ROOT;
    if (java_stack != STACK_ROOT) {
        track_found(tracker, track, tracker_scene(tracker, java_stack, JVM_BUSY), tracker->tick);
        return;
    }
    if (track_awaits_answer(track)) /* so it has stood here since just after it was signalled */
        ticks = tracker->missed;
    give_up_waiting(tracker, track, tracker->tick - ticks);
    struct stack_ids ids = {.base = track->base_id};
    if (outcome != JVM_CARRYING)
        outcome = stack_table_id(tracker->stacks, outcome, &tracker->stack, &ids);
    bool good = outcome == JVM_STACK || outcome == JVM_NO_FRAMES;
    /* The end of some threads is reported late, and the ticks until then are nobody's. A
     * carrier's are the virtual thread's. */
    track_found(
        tracker, track,
        tracker_scene(tracker, outcome == JVM_ENDED ? STACK_ROOT : ids.whole, tracker->stack.activity),
        tracker->tick - ticks);
    track->base_id = ids.base;
    track->has_base = track->proven = good && keep_proof(track, &tracker->proof);
    track->code_epoch = tracker->code_epoch;
}

void track_look_back(struct tracker *tracker, struct track *track, uint64_t ticks)
{
    walk(tracker, track, ticks, SIDE_UNREAD);
}

/* A park, wait or sleep ends only by a move. With native frames, the proof shows that the thread has not run.
 */
static struct scene scene_now(const struct tracker *tracker, struct track *track)
{
    enum thread_state state = track->scene.state;
    if (state == STATE_WAITING || state == STATE_SLEEPING || tracker->stack.native)
        return track->scene;
    return tracker_scene(tracker, track->scene.stack, jvm_activity(&track->thread));
}

void track_refresh(struct tracker *tracker, struct track *track, uint64_t ticks)
{
    struct scene scene = scene_now(tracker, track);
    if (scene_equals(scene, track->scene) || jvm_proof_holds(&track->thread, &track->proof)) {
        track_found(tracker, track, scene, tracker->tick - ticks);
        return;
    }
    /* The state may be that of its next place. To leave so soon after the proof, it was running. */
    track_found(tracker, track, tracker_scene(tracker, track->scene.stack, JVM_BUSY), tracker->tick);
    track->proven = false;
}

static void read_run_queue(struct tracker *tracker, struct track *track)
{
    struct jvm_cpu_times more;
    const char *home = home_pool(track->home);
    if (run_queue_read(&tracker->run_queue_due_ns, tracker->known_ns, track->thread.tid, &track->run_queue,
                       &more))
        tracker->sink.take_cpu(tracker->sink.context, track->standing.matches,
                               home ? home : track->tenure.identity->pool, &more);
}

void track_look(struct tracker *tracker, struct track *track)
{
    bool has_proof = track->proven && track->code_epoch == tracker->code_epoch;
    enum side side = SIDE_UNREAD;
    if (has_proof && !tracker->stack.native) /* with native frames, Java and native code are one side */
        side = jvm_runs_java(track->thread.id) ? SIDE_JAVA : SIDE_OUTSIDE;
    if (tracker->uses_fallback)
        look_in_fallback(tracker, track);
    else if (has_proof && side != SIDE_JAVA && jvm_proof_holds(&track->thread, &track->proof))
        track_refresh(tracker, track, 0);
    else
        walk(tracker, track, 0, side);
    if (track->pending ? !tracker->uses_fallback : track->scene.state == STATE_RUNNING)
        read_run_queue(tracker, track);
}

static void close_span(struct tracker *tracker, struct track *track, int64_t time_ns, uint64_t tick)
{
    struct stand_in recent = track->pending ? track->stand_ins[track->asked_running] : (struct stand_in){0};
    track_collect(tracker, track);
    release_mailbox(track);
    track_forget_stack(track);
    /* A stack that was found after the change belongs to what the thread did next. The change came within
     * microseconds of the tick, so the last stack under this name is as good as a look just before. */
    if (track->pending || track->found_ns > time_ns) {
        uint32_t running = stand_in(&recent, tick - track->since, STACK_ROOT);
        track_resolve(track,
                      running != STACK_ROOT                ? tracker_scene(tracker, running, JVM_BUSY)
                      : track->earlier.stack != STACK_ROOT ? track->earlier
                                                           : tracker_gap_scene(tracker, GAP_CHANGED),
                      0);
    }
    track_cut_span(tracker, track, tick);
    track_set_hold(track, NULL);
}

void track_rename(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick)
{
    bool is_new = !track->tenure.identity;
    bool from_birth = is_new && !change->was_known && change->time_ns > tracker->start_ns;
    track->run_queue.has_times |= from_birth;
    if (!is_new) {
        track->standing.has_returned = change->standing.has_returned;
        close_span(tracker, track, change->time_ns, tick);
        home_rename(&track->home, &track->tenure, change, &tracker->sink);
    }
    *track = (struct track){.thread = {.id = change->id, .tid = change->tid},
                            .proof = track->proof, /* for its buffer */
                            .place = track->place,
                            .tenure = {change, .from_birth = from_birth},
                            .standing = change->standing,
                            .home = track->home,
                            .run_queue = track->run_queue,
                            .since = tick,
                            .pending = true};
}

void track_leave(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick)
{
    close_span(tracker, track, change->time_ns, tick);
    track_resolve(track, (struct scene){.stack = STACK_ROOT}, 0);
    track->standing = change->standing;
    track->away = true;
    thread_change_free(change);
}

void track_move(struct track *track, struct stack_move *move)
{
    stack_move_id(move, &track->scene.stack);
    stack_move_id(move, &track->earlier.stack);
    stack_move_id(move, &track->stand_ins[0].stack);
    stack_move_id(move, &track->stand_ins[1].stack);
    stack_move_id(move, &track->base_id);
    hold_move(track->hold, move);
}

void track_clear(struct track *track)
{
    release_mailbox(track);
    track_forget_stack(track);
    track_set_hold(track, NULL);
    thread_change_free(track->tenure.identity);
    home_free(track->home);
    free(track->proof.words);
}

void track_report(const struct tracker *tracker, const struct track *track, const struct span_sink *sink)
{
    track_emit(sink, track, track->pending ? for_no_answer(tracker, track, tracker->tick) : track->scene,
               tracker->tick);
}
