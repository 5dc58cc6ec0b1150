#include "agent/vthread/samples.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "base/clock.h"

struct sighting {
    struct sighting *next;
    char *name;
    char *pool;
    filter_bits matches;
    struct scene scene;
    struct hold *hold;
    struct mailbox *mailbox; /* for its stack */
    uintptr_t carrier;
    struct stretch when;
    uint64_t ticks;
};

struct sightings {
    struct stack_table *stacks;
    struct holds *holds; /* NULL if owners are not wanted */
    struct span_sink sink;
    struct sighting *list;
    struct sighting *awaited; /* where those of earlier passes begin in the list */
    uint64_t first_tick;
    uint64_t ticks;
    double remainder; /* of the weights, which goes to the next look */
};

struct sightings *sightings_new(struct stack_table *stacks, struct thread_set *owners,
                                const struct span_sink *sink)
{
    struct sightings *sightings = malloc(sizeof *sightings);
    if (!sightings)
        return NULL;
    *sightings =
        (struct sightings){stacks, owners ? holds_new(stacks, owners) : NULL, *sink, .remainder = 0.5};
    if (sightings->holds || !owners)
        return sightings;
    free(sightings);
    return NULL;
}

static void drop(struct sighting **link)
{
    struct sighting *sighting = *link;
    *link = sighting->next;
    mailbox_release(sighting->mailbox);
    hold_release(sighting->hold);
    free(sighting->name);
    free(sighting->pool);
    free(sighting);
}

void sightings_free(struct sightings *sightings)
{
    if (!sightings)
        return;
    while (sightings->list)
        drop(&sightings->list);
    holds_free(sightings->holds);
    free(sightings);
}

static struct scene scene_for(struct sightings *sightings, const struct jvm_thread *thread,
                              enum jvm_outcome outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    stack_table_id(sightings->stacks, outcome, stack, &ids);
    unsigned traits = stack_table_traits(sightings->stacks, ids.whole);
    if (stack->activity == JVM_BUSY && traits & TRAIT_UNMOUNT) /* the frames may be in both places */
        stack_table_id(sightings->stacks, JVM_SWITCHING, stack, &ids);
    return scene_of(thread, ids.whole, stack->activity, traits);
}

static void emit(const struct sighting *sighting, const struct span_sink *sink)
{
    struct span span = {
        {sighting->pool, sighting->name, NULL, sighting->scene.state, .idle = sighting->scene.idle},
        {.matches = sighting->matches},
        0,
        sighting->scene.stack,
        sighting->when,
        sighting->ticks};
    hold_label(sighting->hold, &span);
    sink->take(sink->context, &span);
}

uint64_t sightings_emit(struct sightings *sightings)
{
    uint64_t awaited = UINT64_MAX;
    if (sightings->holds)
        holds_collect(sightings->holds);
    for (struct sighting **link = &sightings->list; *link;) {
        struct sighting *sighting = *link;
        const struct answer *answer = sighting->mailbox ? mailbox_answer(sighting->mailbox) : NULL;
        if (sighting->mailbox && !answer && !mailbox_is_lost(sighting->mailbox)) {
            awaited = sighting->when.first_tick < awaited ? sighting->when.first_tick : awaited;
            link = &sighting->next;
            continue;
        }
        if (answer)
            sighting->scene = scene_for(sightings, &(struct jvm_thread){0}, answer->outcome, &answer->stack);
        emit(sighting, &sightings->sink);
        drop(link);
    }
    sightings->awaited = sightings->list;
    return awaited;
}

uint64_t sightings_begin_pass(struct sightings *sightings, uint64_t first_tick, uint64_t ticks)
{
    uint64_t awaited = sightings_emit(sightings);
    sightings->first_tick = first_tick;
    sightings->ticks = ticks;
    if (sightings->holds)
        holds_begin_pass(sightings->holds, monotonic_ns());
    return awaited;
}

/* A thread with a signal pending cannot move before it answers. */
static struct sighting *unanswered_on(const struct sightings *sightings, uintptr_t carrier)
{
    struct sighting *sighting = sightings->awaited;
    while (sighting && (sighting->carrier != carrier || mailbox_answer(sighting->mailbox)))
        sighting = sighting->next;
    return sighting;
}

static void find_scene(struct sightings *sightings, struct sighting *sighting, const struct look *look)
{
    if (look->outcome == JVM_RUNNING) {
        sighting->scene =
            scene_of(look->thread, stack_table_gap(sightings->stacks, GAP_NO_ANSWER), JVM_BUSY, 0);
        sighting->mailbox = mailboxes_check_signal() ? mailbox_ask(look->thread, look->stack, NULL) : NULL;
        return;
    }
    sighting->scene = scene_for(sightings, look->thread, look->outcome, look->stack);
    if (sighting->scene.contends && sightings->holds)
        sighting->hold = hold_retain(holds_look(sightings->holds, look->thread, sighting->scene, NULL));
}

bool sightings_add(struct sightings *sightings, const struct look *look)
{
    sightings->remainder += look->weight * (double)sightings->ticks;
    uint64_t ticks = (uint64_t)sightings->remainder;
    struct sighting *earlier =
        look->outcome == JVM_RUNNING ? unanswered_on(sightings, look->thread->id) : NULL;
    struct sighting *sighting = earlier || ticks == 0 ? NULL : malloc(sizeof *sighting);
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
    *sighting = (struct sighting){sightings->list,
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

void sightings_move(struct sightings *sightings, struct stack_move *move)
{
    for (struct sighting *sighting = sightings->list; sighting; sighting = sighting->next) {
        stack_move_id(move, &sighting->scene.stack);
        hold_move(sighting->hold, move);
    }
    holds_move(sightings->holds, move);
}

void sightings_report(const struct sightings *sightings, const struct span_sink *sink)
{
    for (const struct sighting *sighting = sightings->list; sighting; sighting = sighting->next)
        emit(sighting, sink);
}

struct holds_counts sightings_counts(const struct sightings *sightings)
{
    struct holds_counts counts = {0};
    holds_add_counts(sightings->holds, &counts);
    return counts;
}
