#include "agent/hang/deadlocks.h"

#include <stdlib.h>

#include "agent/hang/deadlock.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/minmax.h"

#define MIN_LENGTH_NS NS_PER_S
#define MAX_UNSEEN_NS (3 * NS_PER_S) /* for so long after a sighting, a deadlock is taken to go on */
#define FORGET_NS (30 * NS_PER_S)    /* if it is unconfirmed, and cannot be checked */

enum {
    MIN_SIGHTINGS = 3,
    MAX_MISSES = 2,  /* a thread that a signal wakes for a moment causes one */
    FIRST_LOOKS = 2, /* a deadlock that they find was there from the start, unless a sample says otherwise */
};

void deadlocks_clear(struct deadlocks *deadlocks)
{
    for (size_t i = 0; i < MAX_DEADLOCKS; i++) {
        free(deadlocks->all[i]);
        deadlocks->all[i] = NULL;
    }
}

/* MAX_DEADLOCKS if there is none. */
static size_t index_of(const struct deadlocks *deadlocks, uint32_t number)
{
    size_t index = 0;
    while (index < MAX_DEADLOCKS && !(deadlocks->all[index] && deadlocks->all[index]->number == number))
        index++;
    return index;
}

static void note_sighting(const struct deadlocks *deadlocks, struct deadlock *deadlock,
                          struct wait_graph *graph)
{
    deadlock->last_seen_ns = deadlocks->now_ns;
    deadlock->last_seen_tick = deadlocks->end_tick;
    deadlock->last_seen_look = deadlocks->looks;
    deadlock->misses = 0;
    deadlock->sightings++;
    if (deadlock->sightings >= MIN_SIGHTINGS && deadlocks->now_ns - deadlock->first_seen_ns >= MIN_LENGTH_NS)
        deadlock->is_confirmed = true;
    for (uint32_t i = 0; i < deadlock->count; i++) {
        uint32_t id = wait_graph_add_thread(graph, &deadlock->members[i].thread);
        if (id != NO_ID)
            graph_thread_at(graph, id)->deadlock = deadlock->number;
    }
}

/* Takes the members' new clocks and addresses from the graph. If a member has run that can leave its wait,
 * the same threads may have been freed and have met again, so the time until the confirmation starts anew. */
static void update_members(const struct deadlocks *deadlocks, struct deadlock *deadlock,
                           const struct wait_graph *graph)
{
    for (uint32_t i = 0; i < graph->member_count; i++) {
        const struct graph_thread *thread = graph_thread_at(graph, graph->members[i]);
        struct deadlock_member *member = deadlock_member_of(deadlock, &thread->thread);
        if (!member)
            continue;
        if (!deadlock->is_confirmed && !member->cannot_leave && member->clock_ns != thread->clock_ns) {
            deadlock->first_seen_ns = deadlocks->now_ns;
            deadlock->first_tick = deadlocks->end_tick - 1;
            deadlock->sightings = 0;
        }
        member->thread = thread->thread;
        member->lock = graph_lock_at(graph, thread->lock)->lock;
        member->clock_ns = thread->clock_ns;
    }
}

/* A free place, or that of a deadlock which could not be checked for long. NULL if there is neither. */
static struct deadlock **place_for_new(struct deadlocks *deadlocks)
{
    struct deadlock **place = NULL;
    for (size_t i = 0; i < MAX_DEADLOCKS; i++) {
        if (!deadlocks->all[i])
            return &deadlocks->all[i];
        if (deadlocks->now_ns - deadlocks->all[i]->last_seen_ns > FORGET_NS)
            place = &deadlocks->all[i];
    }
    return place;
}

/* Notes the deadlock that the graph has just found, and returns its number. 0 if it cannot be kept. */
static uint32_t note_found(struct deadlocks *deadlocks, struct wait_graph *graph)
{
    uint64_t signature = deadlock_signature(graph);
    for (size_t i = 0; i < MAX_DEADLOCKS; i++) {
        struct deadlock *known = deadlocks->all[i];
        if (known && known->signature == signature) {
            update_members(deadlocks, known, graph);
            note_sighting(deadlocks, known, graph);
            return known->number;
        }
    }
    struct deadlock **place = place_for_new(deadlocks);
    struct deadlock *deadlock = place ? deadlock_new(&deadlocks->namer, graph) : NULL;
    if (!deadlock) {
        graph->failures++;
        return 0;
    }
    free(*place);
    *place = deadlock;
    deadlock->number = ++deadlocks->last_number;
    deadlock->first_seen_ns = deadlocks->now_ns;
    deadlock->first_tick = deadlocks->looks <= FIRST_LOOKS ? 0 : deadlocks->end_tick - 1;
    note_sighting(deadlocks, deadlock, graph);
    return deadlock->number;
}

/* The number of the deadlock that a thread of the graph is in or behind, or 0. Accepts NO_ID. */
static uint32_t search_from(struct deadlocks *deadlocks, struct wait_graph *graph, uint32_t thread)
{
    if (thread == NO_ID)
        return 0;
    enum deadlock_search result = wait_graph_find_deadlock(graph, thread);
    if (result == DEADLOCK_KNOWN)
        return graph_thread_at(graph, graph->members[0])->deadlock;
    return result == DEADLOCK_FOUND ? note_found(deadlocks, graph) : 0;
}

static bool no_member_has_run(const struct deadlock *deadlock)
{
    for (uint32_t i = 0; i < deadlock->count; i++) {
        const struct deadlock_member *member = &deadlock->members[i];
        if (!member->clock_ns || jvm_thread_clock_ns(&member->thread) != member->clock_ns)
            return false;
    }
    return true;
}

/* Adds some thread of the deadlock to the graph. A virtual thread may have been moved by a collection, so it
 * is found again as the owner of a lock. NO_ID, and a failure of the graph, if there is no way to find one.
 */
static uint32_t add_some_member(const struct deadlock *deadlock, struct wait_graph *graph)
{
    for (uint32_t i = 0; i < deadlock->count; i++) {
        struct deadlock_member member = deadlock->members[i];
        if (!member.thread.virtual.serial)
            return wait_graph_add_thread(graph, &member.thread);
        if (jvm_lock_renew(&member.lock)) {
            uint32_t lock = wait_graph_add_lock(graph, &member.lock);
            return lock == NO_ID ? NO_ID : wait_graph_find_owner(graph, lock);
        }
    }
    graph->failures++;
    return NO_ID;
}

/* Returns whether the deadlock is to be kept. */
static bool check_again(struct deadlocks *deadlocks, struct deadlock *deadlock, struct wait_graph *graph)
{
    if (deadlock->last_seen_look == deadlocks->looks)
        return true;
    if (no_member_has_run(deadlock)) {
        note_sighting(deadlocks, deadlock, graph);
        return true;
    }
    uint32_t failures = graph->failures;
    uint32_t thread = add_some_member(deadlock, graph);
    if (thread != NO_ID && wait_graph_find_deadlock(graph, thread) == DEADLOCK_FOUND &&
        deadlock_signature(graph) == deadlock->signature) {
        note_found(deadlocks, graph);
        return true;
    }
    if (graph->failures != failures)
        return deadlock->is_confirmed || deadlocks->now_ns - deadlock->last_seen_ns < FORGET_NS;
    deadlock->misses++;
    return deadlock->is_confirmed && deadlock->misses < MAX_MISSES;
}

void deadlocks_begin_look(struct deadlocks *deadlocks, struct wait_graph *graph, int64_t now_ns,
                          uint64_t end_tick)
{
    deadlocks->looks++;
    deadlocks->now_ns = now_ns;
    deadlocks->end_tick = end_tick;
    for (size_t i = 0; i < MAX_DEADLOCKS; i++) {
        if (deadlocks->all[i] && !check_again(deadlocks, deadlocks->all[i], graph)) {
            free(deadlocks->all[i]);
            deadlocks->all[i] = NULL;
        }
    }
}

/* A deadlock began when its last member began to wait, and after the last look that did not find it. */
static void note_start_of_member(const struct deadlocks *deadlocks, struct deadlock *deadlock, uint64_t tick)
{
    if (!deadlock->has_exact_start)
        deadlock->first_tick = deadlocks->clean_tick;
    deadlock->has_exact_start = true;
    deadlock->first_tick = max_u64(deadlock->first_tick, tick);
}

uint32_t deadlocks_find(struct deadlocks *deadlocks, struct wait_graph *graph,
                        const struct lock_waiter *waiter)
{
    bool is_queued = graph_lock_at(graph, waiter->lock)->result == JVM_QUEUED;
    uint32_t number = search_from(deadlocks, graph, wait_graph_find_owner(graph, waiter->lock));
    if (number && is_queued && waiter->thread) /* another worker may yet run the task */
        number = search_from(deadlocks, graph, wait_graph_add_thread(graph, waiter->thread));
    size_t index = index_of(deadlocks, number);
    if (index == MAX_DEADLOCKS)
        return 0;
    struct deadlock *deadlock = deadlocks->all[index];
    if (!waiter->thread)
        deadlock->virtual_waiters |= waiter->matches;
    else if (!deadlock->is_confirmed && deadlock_member_of(deadlock, waiter->thread))
        note_start_of_member(deadlocks, deadlock, waiter->unchanged_since);
    return number;
}

void deadlocks_count_waiter(const struct deadlocks *deadlocks, uint32_t number,
                            const struct jvm_thread *thread, struct deadlock_waiters *waiters)
{
    size_t index = index_of(deadlocks, number);
    if (index < MAX_DEADLOCKS && !deadlock_member_of(deadlocks->all[index], thread))
        waiters->counts[index]++;
}

bool deadlocks_any(const struct deadlocks *deadlocks)
{
    for (size_t i = 0; i < MAX_DEADLOCKS; i++)
        if (deadlocks->all[i])
            return true;
    return false;
}

/* Whether the deadlock can be taken to be there now, although the latest look may have failed to check it. */
static bool goes_on(const struct deadlocks *deadlocks, const struct deadlock *deadlock)
{
    if (deadlock->misses > 0)
        return false;
    for (uint32_t i = 0; i < deadlock->count; i++)
        if (!deadlock->members[i].cannot_leave)
            return deadlocks->now_ns - deadlock->last_seen_ns <= MAX_UNSEEN_NS;
    return true;
}

void deadlocks_report(const struct deadlocks *deadlocks, const struct deadlock_waiters *waiters,
                      const struct hang_report *report)
{
    for (size_t i = 0; i < MAX_DEADLOCKS; i++) {
        const struct deadlock *deadlock = deadlocks->all[i];
        if (!deadlock || !deadlock->is_confirmed)
            continue;
        bool has_waiters = waiters->counts[i] > 0 || deadlock->virtual_waiters & report->filter;
        if (!has_waiters && !deadlock_has_member_in(&deadlocks->namer, deadlock, report->filter))
            continue;
        bool lasts = goes_on(deadlocks, deadlock);
        struct hang_row rows[MAX_HANG_ROWS];
        struct hang hang = {
            .id = random_at(deadlocks->seed, deadlock->number),
            .kind = HANG_DEADLOCK,
            .first_tick = (int64_t)deadlock->first_tick,
            .end_tick = (int64_t)(lasts ? report->end_tick : deadlock->last_seen_tick),
            .may_be_older = !deadlock->has_exact_start || deadlock->first_tick == 0,
            .is_open = lasts ? report->is_final : deadlock->misses == 0,
            .threads = deadlock->count,
            .held_up = waiters->counts[i],
            .row_count = deadlock_rows(&deadlocks->namer, deadlock, report->filter, rows),
            .rows = rows,
        };
        report->add(report->context, &hang);
    }
}

void deadlocks_remap(struct deadlocks *deadlocks, struct compaction *compaction)
{
    for (size_t i = 0; i < MAX_DEADLOCKS; i++)
        if (deadlocks->all[i])
            deadlock_remap(deadlocks->all[i], compaction);
}
