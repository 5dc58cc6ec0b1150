#include "agent/hang/stuck_check.h"

#include "base/clock.h"
#include "base/hash.h"

#define STUCK_NS (5 * NS_PER_S)

enum { MAY_HAVE_MOVED = 0, MAX_OWNERS = 16 };

void stuck_check_begin(const struct stuck_check *check, struct sampled_thread *sampled,
                       const struct call_tree *stacks)
{
    sampled->progress =
        (struct thread_progress){.since_ns = check->now_ns, .first_tick = sampled->unchanged_since};
    if (sampled->snapshot.state == STATE_WAITING)
        sampled->progress.queue = wait_frames_of(stacks, sampled->snapshot.stack).queue;
}

void stuck_check_end(struct stuck_check *check, struct thread_progress *progress)
{
    check->queue_moved_ns[progress->queue] = check->now_ns;
    *progress = (struct thread_progress){0};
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

/* A hash of the evidence of the thread, of its lock's owner, of the owner that this one waits for, and so on.
 */
static uint64_t read_evidence(const struct sampled_thread *sampled, struct wait_graph *graph, uint32_t lock)
{
    enum contention contention = sampled->snapshot.contention;
    int64_t clock_ns = contention == CONTENTION_MONITOR ? 0 : jvm_thread_clock_ns(&sampled->thread);
    uint64_t evidence = own_evidence(clock_ns, contention, lock_or_null(graph, lock));
    for (int hop = 0; hop < MAX_OWNERS && evidence != MAY_HAVE_MOVED; hop++) {
        if (lock == NO_ID || !has_one_owner(graph_lock_at(graph, lock)))
            break;
        struct graph_thread owner = wait_graph_read_thread(graph, graph_lock_at(graph, lock)->owner);
        lock = owner.lock;
        uint64_t part = own_evidence(owner.clock_ns, owner.snapshot.contention, lock_or_null(graph, lock));
        bool wants_to_run = owner.snapshot.state == STATE_RUNNING || owner.snapshot.state == STATE_PAUSED;
        if (part == MAY_HAVE_MOVED || wants_to_run || !owner.clock_ns)
            return MAY_HAVE_MOVED;
        evidence = hash_word(hash_word(evidence, owner.key), part) | 1;
    }
    return evidence;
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

void stuck_check_thread(struct stuck_check *check, struct sampled_thread *sampled, struct wait_graph *graph,
                        uint32_t lock)
{
    struct thread_progress *progress = &sampled->progress;
    uint32_t failures = graph->failures;
    uint64_t evidence = read_evidence(sampled, graph, lock);
    if (graph->failures != failures)
        return;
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

    const struct graph_lock *row = lock_or_null(graph, lock);
    bool has_owner = row && (has_one_owner(row) || row->result == JVM_OWNER_DEAD);
    bool queue_moves =
        progress->queue && !has_owner && check->now_ns - check->queue_moved_ns[progress->queue] < STUCK_NS;
    bool is_stuck = check->now_ns - progress->since_ns >= STUCK_NS && !queue_moves;
    if (is_stuck && !progress->is_stuck)
        name_owner(check, progress, graph, has_owner ? row : NULL);
    progress->is_stuck = is_stuck;
}
