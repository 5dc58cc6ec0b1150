#include "agent/platform/thread_batches.h"

#include "base/clock.h"

struct scene tracker_scene(const struct tracker *tracker, uint32_t stack, enum jvm_activity activity)
{
    return scene_of(&(struct jvm_thread){0}, stack, activity, stack_table_traits(tracker->stacks, stack));
}

struct scene tracker_gap_scene(const struct tracker *tracker, enum gap gap)
{
    struct scene scene = tracker_scene(tracker, stack_table_gap(tracker->stacks, gap), JVM_BUSY);
    /* The walker misses only threads that run, but the fallback can miss any. */
    if (tracker->uses_fallback)
        scene.state = STATE_UNKNOWN;
    return scene;
}

void track_emit(const struct span_sink *sink, const struct track *track, struct scene scene, uint64_t end)
{
    if (end <= track->since || (scene.stack == STACK_ROOT && !track->away))
        return;
    const struct thread_change *identity = track->tenure.identity;
    struct span span = {
        {identity->pool, identity->name, home_pool(track->home), scene.state, .idle = scene.idle},
        track->standing,
        0,
        scene.stack,
        {track->since, end - track->since},
        end - track->since};
    hold_label(track->hold, &span);
    sink->take(sink->context, &span);
}

void track_set_hold(struct track *track, struct hold *hold)
{
    hold_retain(hold);
    hold_release(track->hold);
    track->hold = hold;
}

void track_cut_span(struct tracker *tracker, struct track *track, uint64_t tick)
{
    if (tick <= track->since)
        return;
    track_emit(&tracker->sink, track, track->scene, tick);
    track->since = tick;
    track->earlier = track->scene;
    track->tenure.was_idle |= track->scene.idle;
}

void track_resolve(struct track *track, struct scene scene, int64_t found_ns)
{
    track->scene = scene;
    track->found_ns = found_ns;
    track->still_since = track->since;
    track->pending = false;
    track_set_hold(track, NULL);
}

void track_found(struct tracker *tracker, struct track *track, struct scene scene, uint64_t tick)
{
    bool same = !track->pending && scene_equals(scene, track->scene);
    struct hold *hold = scene.contends && tracker->holds && jvm_reads_locks()
                            ? holds_look(tracker->holds, &track->thread, scene, same ? track->hold : NULL)
                            : NULL;
    if (same && hold == track->hold)
        return;
    if (!track->pending)
        track_cut_span(tracker, track, tick);
    if (!same)
        track_resolve(track, scene, monotonic_ns());
    track_set_hold(track, hold);
}
