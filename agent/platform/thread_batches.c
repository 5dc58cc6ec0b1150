#include "agent/platform/thread_batches.h"

#include "base/clock.h"

struct thread_snapshot tracker_scene(const struct sample_context *sampling, uint32_t stack,
                                     enum jvm_activity activity)
{
    return thread_snapshot_of(&(struct jvm_thread){0}, stack, activity,
                              stack_table_traits(sampling->stacks, stack));
}

struct thread_snapshot tracker_gap_scene(const struct sample_context *sampling, enum gap gap)
{
    struct thread_snapshot scene =
        tracker_scene(sampling, stack_table_gap(sampling->stacks, gap), JVM_RUNNABLE);
    /* The walker misses only threads that run, but the fallback can miss any. */
    if (sampling->uses_fallback)
        scene.state = STATE_UNKNOWN;
    return scene;
}

void sampled_thread_emit(const struct batch_sink *sink, const struct sampled_thread *track,
                         struct thread_snapshot scene, uint64_t end)
{
    if (end <= track->since || (scene.stack == STACK_ROOT && !track->away))
        return;
    const struct thread_change *identity = track->tenure.identity;
    struct sample_batch span = {
        {identity->pool, identity->name, home_pool(track->home), scene.state, .idle = scene.idle},
        track->match_state,
        0,
        scene.stack,
        {track->since, end - track->since},
        end - track->since};
    hold_label(track->hold, &span);
    sink->take(sink->context, &span);
}

void sampled_thread_set_hold(struct sampled_thread *track, struct lock_info *hold)
{
    hold_retain(hold);
    hold_release(track->hold);
    track->hold = hold;
}

void sampled_thread_cut_span(struct sample_context *sampling, struct sampled_thread *track, uint64_t tick)
{
    if (tick <= track->since)
        return;
    sampled_thread_emit(&sampling->sink, track, track->scene, tick);
    track->since = tick;
    track->earlier = track->scene;
    track->tenure.was_idle |= track->scene.idle;
}

void sampled_thread_resolve(struct sampled_thread *track, struct thread_snapshot scene, int64_t found_ns)
{
    track->scene = scene;
    track->found_ns = found_ns;
    track->still_since = track->since;
    track->pending = false;
    sampled_thread_set_hold(track, NULL);
}

void sampled_thread_found(struct sample_context *sampling, struct sampled_thread *track,
                          struct thread_snapshot scene, uint64_t tick)
{
    bool same = !track->pending && thread_snapshot_equals(scene, track->scene);
    struct lock_info *hold =
        scene.contends && sampling->holds && jvm_can_read_locks()
            ? lock_owners_look(sampling->holds, &track->thread, scene, same ? track->hold : NULL)
            : NULL;
    if (same && hold == track->hold)
        return;
    if (!track->pending)
        sampled_thread_cut_span(sampling, track, tick);
    if (!same)
        sampled_thread_resolve(track, scene, monotonic_ns());
    sampled_thread_set_hold(track, hold);
}
