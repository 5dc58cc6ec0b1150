#include "agent/hang/stuck_check.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"

#define STUCK_NS (5 * NS_PER_S)
#define HOLDERS_NS (3 * NS_PER_S) /* for so long a sight of a pool's holders counts; a GC hides them */

enum { MAY_HAVE_MOVED = 0, WATCHED_CLOCK = 1, MAX_OWNERS = 16, MAX_HOLDERS = 1024 };

void stuck_check_begin(const struct stuck_check *check, struct thread_progress *progress, uint64_t first_tick,
                       uint16_t queue)
{
    progress->since_ns = check->now_ns;
    progress->first_tick = first_tick;
    progress->queue = queue;
}

void stuck_check_end(struct stuck_check *check, struct thread_progress *progress)
{
    check->queue_moved_ns[progress->queue] = check->now_ns;
    *progress = (struct thread_progress){.was_idle = progress->was_idle};
}

/* Whether the wait is for one particular thread. */
static bool has_one_owner(const struct graph_lock *row)
{
    return row->result == JVM_FOUND && (row->lock.kind != JVM_LOCK_READERS || row->lock.ownership.total == 1);
}

/* What stays the same while a thread does not move. row is what it waits for, or NULL. The JVM wakes a thread
 * that is blocked on a monitor now and then, so there it is the monitor, whose owner must not move either. */
static uint64_t own_evidence(int64_t clock_ns, enum contention contention, const struct graph_lock *row)
{
    if (row && row->result == JVM_QUEUED)
        return MAY_HAVE_MOVED;
    if (row && row->lock.kind == JVM_LOCK_READERS && row->lock.ownership.total > 1)
        return MAY_HAVE_MOVED; /* any of the readers may have run */
    if (contention == CONTENTION_MONITOR)
        return row && has_one_owner(row) ? row->lock.address : MAY_HAVE_MOVED;
    return (uint64_t)clock_ns;
}

static const struct graph_lock *lock_or_null(const struct wait_graph *graph, uint32_t lock)
{
    return lock == NO_ID ? NULL : graph_lock_at(graph, lock);
}

/* An unmounted virtual thread has no clock. But it has not run for as long as it has been watched. */
static int64_t clock_of_owner(const struct stuck_check *check, const struct graph_thread *owner)
{
    if (owner->clock_ns || !owner->thread.virtual.serial)
        return owner->clock_ns;
    const struct watched_thread *watched =
        watched_threads_find(check->virtual_threads, owner->thread.virtual.serial);
    return watched ? WATCHED_CLOCK + (int64_t)watched->first_tick : 0;
}

/* The one thread that a lock's waiters wait for, or NO_ID. Accepts NO_ID. */
static uint32_t only_owner_of(const struct wait_graph *graph, uint32_t lock)
{
    const struct graph_lock *row = lock_or_null(graph, lock);
    return row && has_one_owner(row) ? row->owner : NO_ID;
}

/* Adds to a hash the evidence of an owner, of the owner that this one waits for, and so on. id may be NO_ID.
 */
static uint64_t add_owners(const struct stuck_check *check, struct wait_graph *graph, uint64_t evidence,
                           uint32_t id)
{
    for (int hop = 0; hop < MAX_OWNERS && evidence != MAY_HAVE_MOVED && id != NO_ID; hop++) {
        struct graph_thread owner = wait_graph_read_thread(graph, id);
        int64_t clock_ns = clock_of_owner(check, &owner);
        uint64_t part = own_evidence(clock_ns, owner.snapshot.contention, lock_or_null(graph, owner.lock));
        bool wants_to_run = owner.snapshot.state == STATE_RUNNING || owner.snapshot.state == STATE_PAUSED;
        if (part == MAY_HAVE_MOVED || wants_to_run || !clock_ns)
            return MAY_HAVE_MOVED;
        evidence = hash_word(hash_word(evidence, owner.key), part) | 1;
        id = only_owner_of(graph, owner.lock);
    }
    return evidence;
}

static uint64_t read_evidence(const struct stuck_check *check, const struct waiting_thread *waiting,
                              struct wait_graph *graph, uint32_t lock)
{
    int64_t clock_ns = WATCHED_CLOCK;
    if (waiting->thread && waiting->contention != CONTENTION_MONITOR)
        clock_ns = jvm_thread_clock_ns(waiting->thread);
    uint64_t evidence = own_evidence(clock_ns, waiting->contention, lock_or_null(graph, lock));
    return add_owners(check, graph, evidence, only_owner_of(graph, lock));
}

/* The evidence is a sum, since the holders come in any order. */
static struct pool_holders read_holders(const struct stuck_check *check, struct wait_graph *graph,
                                        uint32_t pool)
{
    struct jvm_thread *threads = malloc(MAX_HOLDERS * sizeof *threads);
    size_t count =
        threads ? jvm_connection_holders(&graph_lock_at(graph, pool)->lock, threads, MAX_HOLDERS) : 0;
    struct pool_holders holders = {.is_read = true, .is_cycle = count > 0};
    uint32_t failures = graph->failures;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = wait_graph_add_thread(graph, &threads[i]);
        uint64_t part = id == NO_ID ? MAY_HAVE_MOVED : add_owners(check, graph, 1, id);
        if (part == MAY_HAVE_MOVED) {
            holders = (struct pool_holders){.is_read = true};
            break;
        }
        holders.evidence += part;
        holders.is_cycle &= graph_thread_at(graph, id)->lock == pool;
    }
    free(threads);
    holders.are_known = count > 0 && graph->failures == failures;
    return holders;
}

/* For a wait for a connection. Returns whether one of the holders has moved. */
static bool check_holders(const struct stuck_check *check, struct thread_progress *progress,
                          struct wait_graph *graph, uint32_t pool)
{
    struct pool_holders holders = graph_lock_at(graph, pool)->holders;
    if (!holders.is_read)
        holders = read_holders(check, graph, pool);
    graph_lock_at(graph, pool)->holders = holders;
    bool were_known = progress->holders_seen_ns != 0;
    if (!holders.are_known) {
        if (!were_known || check->now_ns - progress->holders_seen_ns > HOLDERS_NS) {
            progress->holders_seen_ns = 0;
            progress->wait = HANG_WAIT_CONNECTION;
        }
        return false;
    }
    bool has_moved =
        holders.evidence == MAY_HAVE_MOVED || (were_known && holders.evidence != progress->holders);
    if (has_moved || !were_known)
        progress->holders_since_ns = check->now_ns;
    progress->holders = holders.evidence;
    progress->holders_seen_ns = check->now_ns;
    progress->wait = holders.is_cycle ? HANG_WAIT_CONNECTION_CYCLE : HANG_WAIT_CONNECTION;
    return has_moved;
}

/* For a wait without one owner. While no holder of a connection runs, those that leave have only timed out.
 */
static bool queue_may_move(const struct stuck_check *check, const struct waiting_thread *waiting)
{
    const struct thread_progress *progress = waiting->progress;
    if (!progress->queue ||
        (progress->holders_seen_ns && check->now_ns - progress->holders_since_ns >= STUCK_NS))
        return false;
    return waiting->has_unwatched_peers || check->now_ns - check->queue_moved_ns[progress->queue] < STUCK_NS;
}

/* row is NULL if the wait has no owner. */
static void name_owner(const struct stuck_check *check, struct thread_progress *progress,
                       const struct wait_graph *graph, const struct graph_lock *row)
{
    progress->wait = (uint8_t)(row ? graph_lock_wait(row) : HANG_WAIT_OTHER);
    progress->lock_type = NO_TEXT;
    progress->owner = NO_TEXT;
    if (!row)
        return;
    progress->lock_type = hang_namer_lock_type(&check->namer, &row->lock);
    progress->owner_is_inferred = row->lock.ownership.is_inferred;
    if (row->result == JVM_OWNER_DEAD)
        progress->owner = label_texts_intern(check->namer.texts, "[a thread that has ended]");
    else
        progress->owner =
            hang_namer_thread(&check->namer, &graph_thread_at(graph, row->owner)->thread).thread;
}

static void note_evidence(struct stuck_check *check, struct thread_progress *progress, uint64_t evidence)
{
    bool has_moved = progress->is_checked && (evidence == MAY_HAVE_MOVED || evidence != progress->evidence);
    bool was_stopped = progress->is_checked && !progress->is_stuck && progress->since_ns < check->resumed_ns;
    if (has_moved)
        check->queue_moved_ns[progress->queue] = check->now_ns;
    if (has_moved || (!progress->is_checked && evidence == MAY_HAVE_MOVED))
        progress->first_tick = check->tick;
    if (has_moved || was_stopped || !progress->is_checked)
        progress->since_ns = check->now_ns;
    progress->evidence = evidence;
    progress->is_checked = true;
}

void stuck_check_thread(struct stuck_check *check, const struct waiting_thread *waiting,
                        struct wait_graph *graph, uint32_t lock)
{
    struct thread_progress *progress = waiting->progress;
    uint32_t failures = graph->failures;
    uint64_t evidence = read_evidence(check, waiting, graph, lock);
    if (graph->failures != failures)
        return;
    note_evidence(check, progress, evidence);
    bool wants_connection = lock != NO_ID && graph_lock_at(graph, lock)->lock.kind == JVM_LOCK_CONNECTIONS;
    if (wants_connection && check_holders(check, progress, graph, lock)) {
        progress->first_tick = check->tick;
        progress->since_ns = check->now_ns;
    }

    const struct graph_lock *row = lock_or_null(graph, lock);
    bool has_owner = row && (has_one_owner(row) || row->result == JVM_OWNER_DEAD);
    /* The thread that checks virtual threads may be held up. */
    int64_t proven_ns = waiting->thread ? check->now_ns : check->virtual_threads->checked_ns;
    bool is_stuck =
        proven_ns - progress->since_ns >= STUCK_NS && (has_owner || !queue_may_move(check, waiting));
    if (is_stuck && !progress->is_stuck && !wants_connection)
        name_owner(check, progress, graph, has_owner ? row : NULL);
    progress->is_stuck = is_stuck;
}
