#include "agent/vthread/samples.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "base/clock.h"

struct vthread_sample {
    struct vthread_sample *next;
    char *name;
    char *pool;
    filter_bits matches;
    struct thread_snapshot scene;
    struct lock_info *hold;
    struct signal_slot *slot; /* for its stack */
    uintptr_t carrier;
    struct tick_range when;
    uint64_t ticks;
};

struct vthread_samples {
    struct stack_table *stacks;
    struct lock_owners *holds; /* NULL if owners are not wanted */
    struct batch_sink sink;
    struct vthread_sample *list;
    struct vthread_sample *awaited; /* where those of earlier passes begin in the list */
    uint64_t first_tick;
    uint64_t ticks;
    double remainder; /* of the weights, which goes to the next look */
};

struct vthread_samples *vthread_samples_new(struct stack_table *stacks, struct thread_set *owners,
                                            const struct batch_sink *sink)
{
    struct vthread_samples *sightings = malloc(sizeof *sightings);
    if (!sightings)
        return NULL;
    *sightings = (struct vthread_samples){stacks, owners ? lock_owners_new(stacks, owners) : NULL, *sink,
                                          .remainder = 0.5};
    if (sightings->holds || !owners)
        return sightings;
    free(sightings);
    return NULL;
}

static void drop(struct vthread_sample **link)
{
    struct vthread_sample *sighting = *link;
    *link = sighting->next;
    signal_slot_release(sighting->slot);
    hold_release(sighting->hold);
    free(sighting->name);
    free(sighting->pool);
    free(sighting);
}

void vthread_samples_free(struct vthread_samples *sightings)
{
    if (!sightings)
        return;
    while (sightings->list)
        drop(&sightings->list);
    lock_owners_free(sightings->holds);
    free(sightings);
}

static struct thread_snapshot thread_snapshot_for(struct vthread_samples *sightings,
                                                  const struct jvm_thread *thread,
                                                  enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    stack_table_id(sightings->stacks, outcome, stack, &ids);
    unsigned traits = stack_table_traits(sightings->stacks, ids.whole);
    if (stack->activity == JVM_RUNNABLE && traits & STACK_FLAG_UNMOUNT) /* the frames may be in both places */
        stack_table_id(sightings->stacks, JVM_SWITCHING, stack, &ids);
    return thread_snapshot_of(thread, ids.whole, stack->activity, traits);
}

static void emit(const struct vthread_sample *sighting, const struct batch_sink *sink)
{
    struct sample_batch span = {
        {sighting->pool, sighting->name, NULL, sighting->scene.state, .idle = sighting->scene.idle},
        {.matches = sighting->matches},
        0,
        sighting->scene.stack,
        sighting->when,
        sighting->ticks};
    hold_label(sighting->hold, &span);
    sink->take(sink->context, &span);
}

uint64_t vthread_samples_emit(struct vthread_samples *sightings)
{
    uint64_t awaited = UINT64_MAX;
    if (sightings->holds)
        lock_owners_collect(sightings->holds);
    for (struct vthread_sample **link = &sightings->list; *link;) {
        struct vthread_sample *sighting = *link;
        const struct signal_result *answer = sighting->slot ? signal_slot_result(sighting->slot) : NULL;
        if (sighting->slot && !answer && !signal_slot_is_lost(sighting->slot)) {
            awaited = sighting->when.first_tick < awaited ? sighting->when.first_tick : awaited;
            link = &sighting->next;
            continue;
        }
        if (answer)
            sighting->scene =
                thread_snapshot_for(sightings, &(struct jvm_thread){0}, answer->outcome, &answer->stack);
        emit(sighting, &sightings->sink);
        drop(link);
    }
    sightings->awaited = sightings->list;
    return awaited;
}

uint64_t vthread_samples_begin_pass(struct vthread_samples *sightings, uint64_t first_tick, uint64_t ticks)
{
    uint64_t awaited = vthread_samples_emit(sightings);
    sightings->first_tick = first_tick;
    sightings->ticks = ticks;
    if (sightings->holds)
        lock_owners_begin_pass(sightings->holds, monotonic_ns());
    return awaited;
}

/* A thread with a signal pending cannot move before it answers. */
static struct vthread_sample *unanswered_on(const struct vthread_samples *sightings, uintptr_t carrier)
{
    struct vthread_sample *sighting = sightings->awaited;
    while (sighting && (sighting->carrier != carrier || signal_slot_result(sighting->slot)))
        sighting = sighting->next;
    return sighting;
}

static void find_scene(struct vthread_samples *sightings, struct vthread_sample *sighting,
                       const struct look *look)
{
    if (look->outcome == JVM_RUNNING) {
        sighting->scene = thread_snapshot_of(look->thread, stack_table_gap(sightings->stacks, GAP_NO_ANSWER),
                                             JVM_RUNNABLE, 0);
        sighting->slot = signal_slots_check_signal() ? signal_request(look->thread, look->stack, NULL) : NULL;
        return;
    }
    sighting->scene = thread_snapshot_for(sightings, look->thread, look->outcome, look->stack);
    if (sighting->scene.contends && sightings->holds)
        sighting->hold = hold_retain(lock_owners_look(sightings->holds, look->thread, sighting->scene, NULL));
}

bool vthread_samples_add(struct vthread_samples *sightings, const struct look *look)
{
    sightings->remainder += look->weight * (double)sightings->ticks;
    uint64_t ticks = (uint64_t)sightings->remainder;
    struct vthread_sample *earlier =
        look->outcome == JVM_RUNNING ? unanswered_on(sightings, look->thread->id) : NULL;
    struct vthread_sample *sighting = earlier || ticks == 0 ? NULL : malloc(sizeof *sighting);
    if (earlier) {
        earlier->ticks += ticks;
        earlier->when.length += sightings->ticks;
    }
    sightings->remainder -= (double)ticks;
    if (!sighting) {
        free(look->name);
        free(look->pool);
        return earlier || ticks == 0;
    }
    *sighting = (struct vthread_sample){sightings->list,
                                        look->name,
                                        look->pool,
                                        look->matches,
                                        .carrier = look->thread->id,
                                        .when = {sightings->first_tick, sightings->ticks},
                                        .ticks = ticks};
    sightings->list = sighting;
    find_scene(sightings, sighting, look);
    return true;
}

void vthread_samples_move(struct vthread_samples *sightings, struct stack_compaction *move)
{
    for (struct vthread_sample *sighting = sightings->list; sighting; sighting = sighting->next) {
        stack_move_id(move, &sighting->scene.stack);
        hold_move(sighting->hold, move);
    }
    lock_owners_move(sightings->holds, move);
}

void vthread_samples_report(const struct vthread_samples *sightings, const struct batch_sink *sink)
{
    for (const struct vthread_sample *sighting = sightings->list; sighting; sighting = sighting->next)
        emit(sighting, sink);
}

struct lock_owner_stats vthread_samples_counts(const struct vthread_samples *sightings)
{
    struct lock_owner_stats counts = {0};
    lock_owners_add_counts(sightings->holds, &counts);
    return counts;
}
