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

static struct thread_snapshot for_no_answer(const struct sample_context *sampling,
                                            const struct sampled_thread *track, uint64_t end)
{
    if (sampling->uses_fallback)
        return tracker_gap_scene(sampling, GAP_NO_SNAPSHOT);
    struct stand_in recent = track->stand_ins[track->asked_running];
    uint32_t gap = stack_table_gap(sampling->stacks, GAP_NO_ANSWER);
    return tracker_scene(sampling, stand_in(&recent, end - track->since, gap), JVM_RUNNABLE);
}

static void release_mailbox(struct sampled_thread *track)
{
    signal_slot_release(track->slot);
    track->slot = NULL;
}

/* A thread gives a fifth of its time at most to walking its own stack. The limit for each frame leaves out
 * the time for which it was preempted. */
static int64_t rest_after(const struct signal_result *answer)
{
    const int64_t most_per_frame_ns = 20 * NS_PER_US;
    return 4 * earlier_of(answer->walk_ns, answer->stack.count * most_per_frame_ns);
}

static void collect_answer(struct sample_context *sampling, struct sampled_thread *track)
{
    const struct signal_result *answer = track->slot ? signal_slot_result(track->slot) : NULL;
    if (!answer || answer->time_ns > sampling->known_ns)
        return;
    if (track->pending) {
        struct stack_ids ids = {0};
        enum jvm_walk_result outcome =
            stack_table_id(sampling->stacks, answer->outcome, &answer->stack, &ids);
        uint32_t stack = ids.whole;
        if (outcome == JVM_STACK) {
            track->stand_ins[answer->stack.running] = (struct stand_in){stack, STAND_IN_TICKS};
            track->next_signal_ns = answer->time_ns + rest_after(answer);
        }
        if (answer->stack.running != track->asked_running)
            stack = stand_in(&track->stand_ins[track->asked_running], sampling->tick - track->since, stack);
        sampled_thread_resolve(track, tracker_scene(sampling, stack, answer->stack.activity),
                               answer->time_ns);
    }
    release_mailbox(track);
}

/* The span of a signal that is under way cannot wait any longer, and is to end at that tick. */
static void give_up_waiting(struct sample_context *sampling, struct sampled_thread *track, uint64_t end)
{
    if (sampled_thread_awaits_answer(track))
        sampled_thread_resolve(track, for_no_answer(sampling, track, end), 0);
}

void sampled_thread_forget_stack(struct sampled_thread *track)
{
    track->proven = track->has_base = false;
    jvm_snapshots_close(track->snapshots);
    track->snapshots = NULL;
}

/* A snapshot stands for the latest tick before it was taken, and for all ticks until the next one. */
static void collect_snapshot(struct sample_context *sampling, struct sampled_thread *track)
{
    int64_t time_ns = 0;
    enum jvm_walk_result taken =
        jvm_snapshots_take(track->snapshots, sampling->known_ns, &sampling->stack, &time_ns);
    if (taken == JVM_RUNNING)
        return;
    sampling->walks++;
    struct stack_ids ids = {0};
    enum jvm_walk_result named = stack_table_id(sampling->stacks, taken, &sampling->stack, &ids);
    struct thread_snapshot scene = tracker_scene(sampling, ids.whole, sampling->stack.activity);
    if (!track->pending && thread_snapshot_equals(scene, track->scene))
        return;
    if (!track->pending)
        sampled_thread_cut_span(sampling, track, sampling->tick - 1);
    sampled_thread_resolve(track, scene, time_ns);
    if (named != taken)
        sampled_thread_forget_stack(track);
}

/* The stack comes later, to collect_snapshot. A thread that runs may be paused by the collector meanwhile. */
static void look_in_fallback(struct sample_context *sampling, struct sampled_thread *track)
{
    enum thread_state state = track->scene.state;
    if (!track->snapshots)
        track->snapshots = jvm_snapshots_open(&track->thread, sampling->stack.capacity);
    else if (!track->pending && (state == STATE_RUNNING || state == STATE_PAUSED))
        sampled_thread_found(
            sampling, track,
            tracker_scene(sampling, track->scene.stack, jvm_snapshots_activity(track->snapshots)),
            sampling->tick);
}

void sampled_thread_collect(struct sample_context *sampling, struct sampled_thread *track)
{
    if (track->snapshots)
        collect_snapshot(sampling, track);
    else
        collect_answer(sampling, track);
}

static void open_pending_span(struct sample_context *sampling, struct sampled_thread *track, uint64_t tick)
{
    if (track->pending)
        return;
    sampled_thread_cut_span(sampling, track, tick);
    sampled_thread_set_hold(track, NULL);
    track->pending = true;
    track->proven = false;
}

/* A thread that is in the handler, or was during this pass, is where its answer will say. That holds also for
 * an answer that was given up for late. */
static bool is_answering(struct sample_context *sampling, struct sampled_thread *track)
{
    if (!track->slot || !signal_slot_has_arrived(track->slot))
        return false;
    open_pending_span(sampling, track, sampling->tick);
    return true;
}

/* A thread with a signal pending cannot move before it answers, so all ticks until then are that answer's. */
static void ask(struct sample_context *sampling, struct sampled_thread *track, bool running, uint64_t tick)
{
    if (!sampling->signal_checked)
        signal_slots_check_signal();
    sampling->signal_checked = true;
    if (track->slot && signal_slot_is_lost(track->slot)) {
        give_up_waiting(sampling, track, sampling->tick);
        release_mailbox(track);
    }
    if (track->slot) {
        if (!track->pending) /* it has been seen elsewhere since, so it blocks the signal */
            sampled_thread_found(sampling, track, tracker_gap_scene(sampling, GAP_NO_ANSWER), sampling->tick);
        return;
    }
    if (sampling->known_ns < track->next_signal_ns && track->stand_ins[running].stack != STACK_ROOT) {
        sampled_thread_found(sampling, track,
                             tracker_scene(sampling, track->stand_ins[running].stack, JVM_RUNNABLE), tick);
        return;
    }
    track->slot = signal_request(&track->thread, &sampling->stack, NULL);
    track->asked_running = running;
    sampling->signals += track->slot != NULL;
    if (!track->slot)
        sampled_thread_found(sampling, track, tracker_gap_scene(sampling, GAP_NO_ANSWER), tick);
    else
        open_pending_span(sampling, track, tick);
}

static bool keep_proof(struct sampled_thread *track, const struct jvm_fingerprint *fingerprint)
{
    int32_t *words = track->fingerprint.words;
    if (!words || fingerprint->count != track->fingerprint.count)
        words = realloc(words, (fingerprint->count + (size_t)1) * sizeof *words);
    if (!words)
        return false;
    memcpy(words, fingerprint->words, fingerprint->count * sizeof *words);
    track->fingerprint = *fingerprint;
    track->fingerprint.words = words;
    return true;
}

/* Where the tick found a thread. It may cross between any two reads, so the first alone decides: if a later
 * one could overrule it, one side would get more than its share. */
enum side { SIDE_UNREAD, SIDE_JAVA, SIDE_OUTSIDE };

static void walk(struct sample_context *sampling, struct sampled_thread *track, uint64_t ticks,
                 enum side side)
{
    if (is_answering(sampling, track))
        return;
    const struct jvm_fingerprint *earlier =
        track->has_base && track->code_epoch == sampling->code_epoch ? &track->fingerprint : NULL;
    enum jvm_walk_result outcome =
        jvm_has_ended(&track->thread)
            ? JVM_ENDED
            : jvm_walk_remote(&track->thread, earlier, &sampling->stack, &sampling->fingerprint);
    bool running = side == SIDE_UNREAD ? outcome == JVM_RUNNING : side == SIDE_JAVA;
    for (int i = 1; i < WALK_ATTEMPTS && outcome == JVM_MOVED; i++)
        outcome = jvm_walk_remote(&track->thread, earlier, &sampling->stack, &sampling->fingerprint);
    track->proven = false;
    if (is_answering(sampling, track))
        return;
    if (outcome == JVM_RUNNING || outcome == JVM_MOVED) { /* either way, it is not blocked */
        ask(sampling, track, running, sampling->tick - ticks);
        return;
    }
    sampling->walks++;
    uint32_t java_stack =
        running && outcome == JVM_STACK ? stand_in(&track->stand_ins[true], 1, STACK_ROOT) : STACK_ROOT;
    if (java_stack != STACK_ROOT) {
        sampled_thread_found(sampling, track, tracker_scene(sampling, java_stack, JVM_RUNNABLE),
                             sampling->tick);
        return;
    }
    if (sampled_thread_awaits_answer(track)) /* so it has stood here since just after it was signalled */
        ticks = sampling->missed;
    give_up_waiting(sampling, track, sampling->tick - ticks);
    struct stack_ids ids = {.base = track->base_id};
    if (outcome != JVM_CARRYING)
        outcome = stack_table_id(sampling->stacks, outcome, &sampling->stack, &ids);
    bool good = outcome == JVM_STACK || outcome == JVM_NO_FRAMES;
    /* The end of some threads is reported late, and the ticks until then are nobody's. A
     * carrier's are the virtual thread's. */
    sampled_thread_found(
        sampling, track,
        tracker_scene(sampling, outcome == JVM_ENDED ? STACK_ROOT : ids.whole, sampling->stack.activity),
        sampling->tick - ticks);
    track->base_id = ids.base;
    track->has_base = track->proven = good && keep_proof(track, &sampling->fingerprint);
    track->code_epoch = sampling->code_epoch;
}

void sampled_thread_look_back(struct sample_context *sampling, struct sampled_thread *track, uint64_t ticks)
{
    walk(sampling, track, ticks, SIDE_UNREAD);
}

/* A park, wait or sleep ends only by a move. With native frames, the proof shows that the thread has not run.
 */
static struct thread_snapshot thread_snapshot_now(const struct sample_context *sampling,
                                                  struct sampled_thread *track)
{
    enum thread_state state = track->scene.state;
    if (state == STATE_WAITING || state == STATE_SLEEPING || sampling->stack.native)
        return track->scene;
    return tracker_scene(sampling, track->scene.stack, jvm_activity(&track->thread));
}

void sampled_thread_refresh(struct sample_context *sampling, struct sampled_thread *track, uint64_t ticks)
{
    struct thread_snapshot scene = thread_snapshot_now(sampling, track);
    if (thread_snapshot_equals(scene, track->scene) ||
        jvm_fingerprint_unchanged(&track->thread, &track->fingerprint)) {
        sampled_thread_found(sampling, track, scene, sampling->tick - ticks);
        return;
    }
    /* The state may be that of its next place. To leave so soon after the proof, it was running. */
    sampled_thread_found(sampling, track, tracker_scene(sampling, track->scene.stack, JVM_RUNNABLE),
                         sampling->tick);
    track->proven = false;
}

static void read_run_queue(struct sample_context *sampling, struct sampled_thread *track)
{
    struct jvm_cpu_times more;
    const char *home = home_pool(track->home);
    if (run_queue_read(&sampling->run_queue_due_ns, sampling->known_ns, track->thread.tid, &track->run_queue,
                       &more))
        sampling->sink.take_cpu(sampling->sink.context, track->match_state.matches,
                                home ? home : track->tenure.identity->pool, &more);
}

void sampled_thread_look(struct sample_context *sampling, struct sampled_thread *track)
{
    bool has_proof = track->proven && track->code_epoch == sampling->code_epoch;
    enum side side = SIDE_UNREAD;
    if (has_proof && !sampling->stack.native) /* with native frames, Java and native code are one side */
        side = jvm_runs_java(track->thread.id) ? SIDE_JAVA : SIDE_OUTSIDE;
    if (sampling->uses_fallback)
        look_in_fallback(sampling, track);
    else if (has_proof && side != SIDE_JAVA && jvm_fingerprint_unchanged(&track->thread, &track->fingerprint))
        sampled_thread_refresh(sampling, track, 0);
    else
        walk(sampling, track, 0, side);
    if (track->pending ? !sampling->uses_fallback : track->scene.state == STATE_RUNNING)
        read_run_queue(sampling, track);
}

static void close_span(struct sample_context *sampling, struct sampled_thread *track, int64_t time_ns,
                       uint64_t tick)
{
    struct stand_in recent = track->pending ? track->stand_ins[track->asked_running] : (struct stand_in){0};
    sampled_thread_collect(sampling, track);
    release_mailbox(track);
    sampled_thread_forget_stack(track);
    /* A stack that was found after the change belongs to what the thread did next. The change came within
     * microseconds of the tick, so the last stack under this name is as good as a look just before. */
    if (track->pending || track->found_ns > time_ns) {
        uint32_t running = stand_in(&recent, tick - track->since, STACK_ROOT);
        sampled_thread_resolve(track,
                               running != STACK_ROOT ? tracker_scene(sampling, running, JVM_RUNNABLE)
                               : track->earlier.stack != STACK_ROOT
                                   ? track->earlier
                                   : tracker_gap_scene(sampling, GAP_CHANGED),
                               0);
    }
    sampled_thread_cut_span(sampling, track, tick);
    sampled_thread_set_hold(track, NULL);
}

void sampled_thread_rename(struct sample_context *sampling, struct sampled_thread *track,
                           struct thread_change *change, uint64_t tick)
{
    bool is_new = !track->tenure.identity;
    bool from_birth = is_new && !change->was_known && change->time_ns > sampling->start_ns;
    track->run_queue.has_times |= from_birth;
    if (!is_new) {
        track->match_state.has_returned = change->match_state.has_returned;
        close_span(sampling, track, change->time_ns, tick);
        home_rename(&track->home, &track->tenure, change, &sampling->sink);
    }
    *track = (struct sampled_thread){.thread = {.id = change->id, .tid = change->tid},
                                     .fingerprint = track->fingerprint, /* for its buffer */
                                     .place = track->place,
                                     .tenure = {change, .from_birth = from_birth},
                                     .match_state = change->match_state,
                                     .home = track->home,
                                     .run_queue = track->run_queue,
                                     .since = tick,
                                     .pending = true};
}

void sampled_thread_leave(struct sample_context *sampling, struct sampled_thread *track,
                          struct thread_change *change, uint64_t tick)
{
    close_span(sampling, track, change->time_ns, tick);
    sampled_thread_resolve(track, (struct thread_snapshot){.stack = STACK_ROOT}, 0);
    track->match_state = change->match_state;
    track->away = true;
    thread_change_free(change);
}

void sampled_thread_move(struct sampled_thread *track, struct stack_compaction *move)
{
    stack_move_id(move, &track->scene.stack);
    stack_move_id(move, &track->earlier.stack);
    stack_move_id(move, &track->stand_ins[0].stack);
    stack_move_id(move, &track->stand_ins[1].stack);
    stack_move_id(move, &track->base_id);
    hold_move(track->hold, move);
}

void sampled_thread_clear(struct sampled_thread *track)
{
    release_mailbox(track);
    sampled_thread_forget_stack(track);
    sampled_thread_set_hold(track, NULL);
    thread_change_free(track->tenure.identity);
    home_free(track->home);
    free(track->fingerprint.words);
}

void sampled_thread_report(const struct sample_context *sampling, const struct sampled_thread *track,
                           const struct batch_sink *sink)
{
    sampled_thread_emit(sink, track,
                        track->pending ? for_no_answer(sampling, track, sampling->tick) : track->scene,
                        sampling->tick);
}
