#include "agent/hang/deadlock.h"

#include <stdlib.h>

#include "base/hash.h"

uint64_t deadlock_signature(const struct wait_graph *graph)
{
    uint64_t signature = 0;
    for (uint32_t i = 0; i < graph->member_count; i++)
        signature += random_at(1, graph_thread_at(graph, graph->members[i])->key);
    return signature;
}

/* False if the thread's name cannot be read now. */
static bool read_member(const struct hang_namer *namer, const struct wait_graph *graph,
                        const struct graph_thread *thread, struct deadlock_member *member)
{
    const struct graph_lock *lock = graph_lock_at(graph, thread->lock);
    *member = (struct deadlock_member){
        .thread = thread->thread,
        .lock = lock->lock,
        .clock_ns = thread->clock_ns,
        .cannot_leave = lock->lock.is_monitor || thread->frames.is_uninterruptible,
        .name = hang_namer_thread(namer, &thread->thread),
        .lock_type = hang_namer_lock_type(namer, &lock->lock),
        .stack = thread->snapshot.stack,
        .state = thread->snapshot.state,
        .wait = graph_lock_wait(lock),
    };
    return member->name.thread != NO_TEXT;
}

struct deadlock_member *deadlock_member_of(struct deadlock *deadlock, const struct jvm_thread *thread)
{
    for (uint32_t i = 0; i < deadlock->count; i++)
        if (thread_key(&deadlock->members[i].thread) == thread_key(thread))
            return &deadlock->members[i];
    return NULL;
}

struct deadlock *deadlock_new(const struct hang_namer *namer, const struct wait_graph *graph)
{
    struct deadlock *deadlock = calloc(1, sizeof *deadlock + graph->member_count * sizeof *deadlock->members);
    if (!deadlock)
        return NULL;
    deadlock->signature = deadlock_signature(graph);
    deadlock->count = graph->member_count;
    for (uint32_t i = 0; i < deadlock->count; i++) {
        if (!read_member(namer, graph, graph_thread_at(graph, graph->members[i]), &deadlock->members[i])) {
            free(deadlock);
            return NULL;
        }
    }
    for (uint32_t i = 0; i < deadlock->count; i++) {
        const struct graph_lock *lock = graph_lock_at(graph, graph_thread_at(graph, graph->members[i])->lock);
        const struct deadlock_member *owner =
            deadlock_member_of(deadlock, &graph_thread_at(graph, lock->owner)->thread);
        deadlock->members[i].owner = lock->result == JVM_QUEUED ? owner->name.pool : owner->name.thread;
    }
    return deadlock;
}

/* The filters may have changed since the deadlock was found. */
static bool is_in_filter(const struct hang_namer *namer, const struct deadlock_member *member,
                         filter_bits filter)
{
    return hang_namer_match(namer, &member->thread, member->name) & filter;
}

bool deadlock_has_member_in(const struct hang_namer *namer, const struct deadlock *deadlock,
                            filter_bits filter)
{
    for (uint32_t i = 0; i < deadlock->count; i++)
        if (is_in_filter(namer, &deadlock->members[i], filter))
            return true;
    return false;
}

/* Equal texts have equal pointers, since they are interned. */
static bool share_a_row(const struct hang_row *a, const struct hang_row *b)
{
    return a->wait == HANG_WAIT_QUEUE && b->wait == HANG_WAIT_QUEUE && a->stack == b->stack &&
           a->pool == b->pool && a->owner == b->owner && a->is_outside == b->is_outside;
}

uint32_t deadlock_rows(const struct hang_namer *namer, const struct deadlock *deadlock, filter_bits filter,
                       struct hang_row *rows)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < deadlock->count; i++) {
        const struct deadlock_member *member = &deadlock->members[i];
        struct hang_row row = {
            .thread = label_texts_get(namer->texts, member->name.thread),
            .pool = label_texts_get(namer->texts, member->name.pool),
            .lock = label_texts_get(namer->texts, member->lock_type),
            .owner = label_texts_get(namer->texts, member->owner),
            .threads = 1,
            .stack = member->stack,
            .state = member->state,
            .wait = member->wait,
            .is_outside = !is_in_filter(namer, member, filter),
            .owner_is_inferred = member->lock.ownership.is_inferred,
        };
        uint32_t at = 0;
        while (at < count && !share_a_row(&rows[at], &row))
            at++;
        if (at < count)
            rows[at].threads++;
        else if (count < MAX_HANG_ROWS)
            rows[count++] = row;
    }
    return count;
}

void deadlock_remap(struct deadlock *deadlock, struct compaction *compaction)
{
    for (uint32_t i = 0; i < deadlock->count; i++) {
        struct deadlock_member *member = &deadlock->members[i];
        compaction_remap_text(compaction, &member->name.thread);
        compaction_remap_text(compaction, &member->name.pool);
        compaction_remap_text(compaction, &member->lock_type);
        compaction_remap_text(compaction, &member->owner);
        compaction_remap_stack(compaction, &member->stack);
    }
}
