#include "agent/hang/wait_graph.h"

#include <stdlib.h>

#include "agent/sample/state_and_idle.h"
#include "base/clock.h"

enum { MAX_ROWS = 4 * MAX_DEADLOCK_THREADS };

void wait_graph_init(struct wait_graph *graph, struct stack_table *stacks)
{
    *graph = (struct wait_graph){.stacks = stacks};
    graph->threads = EMPTY_TABLE(struct graph_thread, 2);
    graph->locks = EMPTY_TABLE(struct graph_lock, 2);
}

void wait_graph_reset(struct wait_graph *graph, int64_t deadline_ns)
{
    table_clear(&graph->threads);
    table_clear(&graph->locks);
    graph->deadline_ns = deadline_ns;
    graph->failures = 0;
}

static void free_buffers(struct wait_graph *graph)
{
    free(graph->stack.frames);
    free(graph->fingerprint.words);
    graph->stack.frames = NULL;
    graph->fingerprint.words = NULL;
}

void wait_graph_clear(struct wait_graph *graph)
{
    wait_graph_reset(graph, 0);
    free_buffers(graph);
}

/* The id of a Java thread is even. */
uint64_t thread_key(const struct jvm_thread *thread)
{
    return thread->virtual.serial ? (uint64_t)thread->virtual.serial << 1 | 1 : thread->id;
}

static uint32_t add_row(struct wait_graph *graph, struct intern_table *table, const void *row)
{
    uint32_t id = table->count < MAX_ROWS ? table_intern(table, row, NO_BUDGET) : table_find(table, row);
    graph->failures += id == NO_ID;
    return id;
}

uint32_t wait_graph_add_thread(struct wait_graph *graph, const struct jvm_thread *thread)
{
    struct graph_thread row = {.key = thread_key(thread), .thread = *thread, .lock = NO_ID};
    return add_row(graph, &graph->threads, &row);
}

uint32_t wait_graph_add_lock(struct wait_graph *graph, const struct jvm_lock *lock)
{
    struct graph_lock row = {.key = lock->address, .lock = *lock, .owner = NO_ID};
    uint32_t id = table_find(&graph->locks, &row);
    if (id != NO_ID) {
        /* After a collection, the same address may be another object's. */
        const struct graph_lock *known = graph_lock_at(graph, id);
        if (known->result != JVM_GC_ACTIVE && known->lock.gc_count == lock->gc_count)
            return id;
        graph->failures++;
        return NO_ID;
    }
    struct jvm_thread owner = {0};
    if (lock->kind == JVM_LOCK_CONNECTIONS)
        row.result = JVM_NONE; /* any of the holders may give a connection back */
    else if (monotonic_ns() > graph->deadline_ns)
        row.result = JVM_GC_ACTIVE;
    else
        row.result = jvm_lock_owner(&row.lock, &owner);
    if (row.result == JVM_FOUND || row.result == JVM_QUEUED) {
        row.owner = wait_graph_add_thread(graph, &owner);
        if (row.owner == NO_ID)
            return NO_ID;
    }
    id = add_row(graph, &graph->locks, &row);
    if (row.result != JVM_GC_ACTIVE)
        return id;
    graph->failures++;
    return NO_ID;
}

uint32_t wait_graph_add_awaited(struct wait_graph *graph, const struct jvm_thread *thread,
                                enum contention contention)
{
    struct jvm_lock lock;
    enum jvm_lookup_result result = jvm_lock_awaited(thread, jvm_wait_of(contention), &lock);
    graph->failures += result == JVM_GC_ACTIVE;
    return result == JVM_FOUND ? wait_graph_add_lock(graph, &lock) : NO_ID;
}

enum hang_wait graph_lock_wait(const struct graph_lock *row)
{
    if (row->result == JVM_QUEUED)
        return HANG_WAIT_QUEUE;
    switch (row->lock.kind) {
    case JVM_LOCK_TASK:
        return HANG_WAIT_TASK;
    case JVM_LOCK_THREAD:
        return HANG_WAIT_THREAD;
    case JVM_LOCK_EXCLUSIVE:
    case JVM_LOCK_READERS:
        return HANG_WAIT_LOCK;
    case JVM_LOCK_CONNECTIONS:
        return HANG_WAIT_CONNECTION;
    default:
        return HANG_WAIT_OTHER;
    }
}

/* Many recordings never walk an owner, so the buffers come with the first walk. False if memory is short. */
static bool prepare_buffers(struct wait_graph *graph)
{
    if (graph->stack.frames || stack_table_new_buffers(graph->stacks, &graph->stack, &graph->fingerprint))
        return true;
    free_buffers(graph);
    graph->failures++;
    return false;
}

/* Fills in the thread's clock, snapshot and frames. */
static void walk(struct wait_graph *graph, struct graph_thread *row)
{
    row->clock_ns = jvm_thread_clock_ns(&row->thread);
    enum jvm_walk_result outcome = jvm_walk_remote(&row->thread, NULL, &graph->stack, &graph->fingerprint);
    graph->failures += outcome == JVM_IN_GC;
    struct stack_ids ids = {0};
    if (outcome != JVM_STACK || graph->stack.activity == JVM_RUNNABLE) {
        row->snapshot.state = STATE_RUNNING;
        return;
    }
    stack_table_intern(graph->stacks, outcome, &graph->stack, &ids);
    /* The frames of an idle loop do not keep a thread from waiting for a lock. */
    const unsigned idle = STACK_FLAG_IDLE | STACK_FLAG_ALWAYS_IDLE | STACK_FLAG_INFERRED_IDLE;
    unsigned flags = stack_table_flags(graph->stacks, ids.whole) & ~idle;
    row->snapshot = classify_thread(&row->thread, ids.whole, graph->stack.activity, flags);
    row->frames = wait_frames_of(stack_table_tree(graph->stacks), ids.whole);
}

struct graph_thread wait_graph_read_thread(struct wait_graph *graph, uint32_t id)
{
    struct graph_thread row = *graph_thread_at(graph, id);
    if (row.is_read)
        return row;
    row.is_read = true;
    if (prepare_buffers(graph))
        walk(graph, &row);
    if (row.snapshot.contention)
        row.lock = wait_graph_add_awaited(graph, &row.thread, row.snapshot.contention);
    *graph_thread_at(graph, id) = row;
    return row;
}

/* Whether only the owner of its lock can end the thread's wait. */
static bool depends_on_owner(const struct wait_graph *graph, uint32_t id)
{
    const struct graph_thread *thread = graph_thread_at(graph, id);
    if (thread->lock == NO_ID)
        return false;
    const struct graph_lock *row = graph_lock_at(graph, thread->lock);
    if (row->owner == NO_ID || row->lock.ownership.may_end_anyway)
        return false;
    /* Such a thread has just got the lock, or the lock is of a kind that another thread may release. */
    if (row->owner == id && row->lock.kind == JVM_LOCK_EXCLUSIVE)
        return false;
    /* A reader waits for the writer that is queued before it, which may have a timeout. */
    if (row->lock.kind == JVM_LOCK_READERS && !thread->frames.wants_write_lock)
        return false;
    if (row->lock.is_monitor || thread->frames.parks_without_timeout)
        return true;
    return thread->frames.is_object_wait && jvm_waits_without_timeout(&thread->thread);
}

/* False if there are too many members. */
static bool add_member(struct wait_graph *graph, uint32_t id)
{
    struct graph_thread *thread = graph_thread_at(graph, id);
    if (thread->search == graph->searches)
        return true;
    if (graph->member_count == MAX_DEADLOCK_THREADS)
        return false;
    thread->search = graph->searches;
    graph->members[graph->member_count++] = id;
    return true;
}

static size_t count_known_workers(const struct wait_graph *graph, uintptr_t executor)
{
    size_t count = 0;
    for (uint32_t id = 0; id < graph->threads.count; id++)
        count += graph_thread_at(graph, id)->executor == executor;
    return count;
}

/* Puts the executor's workers into the graph, of which there should be `count`. */
static void find_workers(struct wait_graph *graph, uintptr_t executor, size_t count)
{
    if (monotonic_ns() > graph->deadline_ns)
        return;
    struct jvm_thread *workers = calloc(count + 1, sizeof *workers);
    size_t found = workers ? jvm_executor_workers(executor, workers, count + 1) : 0;
    for (size_t i = 0; i < found; i++) {
        uint32_t id = wait_graph_add_thread(graph, &workers[i]);
        if (id != NO_ID)
            graph_thread_at(graph, id)->executor = executor;
    }
    free(workers);
}

/* Whether the graph has all workers of the executor in whose queue a task is. */
static bool read_workers(struct wait_graph *graph, struct jvm_ownership task)
{
    if (!task.executor || task.total == 0 || task.total > MAX_DEADLOCK_THREADS)
        return false;
    if (count_known_workers(graph, task.executor) == 0)
        find_workers(graph, task.executor, task.total);
    bool is_whole = count_known_workers(graph, task.executor) == task.total;
    graph->failures += !is_whole;
    return is_whole;
}

static bool takes_tasks(struct wait_graph *graph, uint32_t worker)
{
    uint32_t stack = wait_graph_read_thread(graph, worker).snapshot.stack;
    return !is_leased_worker(stack_table_tree(graph->stacks), stack);
}

uint32_t wait_graph_find_owner(struct wait_graph *graph, uint32_t lock)
{
    struct graph_lock row = *graph_lock_at(graph, lock);
    if (row.result != JVM_QUEUED || takes_tasks(graph, row.owner))
        return row.owner;
    if (!read_workers(graph, row.lock.ownership))
        return NO_ID;
    for (uint32_t id = 0; id < graph->threads.count; id++) {
        if (graph_thread_at(graph, id)->executor == row.lock.ownership.executor && takes_tasks(graph, id)) {
            graph_lock_at(graph, lock)->owner = id;
            return id;
        }
    }
    return NO_ID;
}

/* Makes members of all workers that could take a queued task. False unless they were all found, or if one of
 * them waits for nobody. */
static bool add_workers(struct wait_graph *graph, struct jvm_ownership task)
{
    if (!read_workers(graph, task))
        return false;
    for (uint32_t id = 0; id < graph->threads.count; id++) {
        if (graph_thread_at(graph, id)->executor != task.executor || !takes_tasks(graph, id))
            continue;
        if (graph_thread_at(graph, id)->lock == NO_ID || !add_member(graph, id))
            return false;
    }
    return true;
}

static const struct graph_lock *lock_of_member(const struct wait_graph *graph, uint32_t index)
{
    return graph_lock_at(graph, graph_thread_at(graph, graph->members[index])->lock);
}

/* Makes the members the thread and all that it waits for, directly or not. Stops at one that may go on. The
 * search for an executor's workers is slow, so it comes only when all other members have been followed. */
static enum deadlock_search collect_members(struct wait_graph *graph, uint32_t start)
{
    graph->searches++;
    graph->member_count = 0;
    add_member(graph, start);
    uint32_t known = NO_ID;
    uint32_t next_task = 0;
    uintptr_t last_executor = 0;
    for (uint32_t i = 0; i < graph->member_count; i++) {
        uint32_t id = graph->members[i];
        if (graph_thread_at(graph, id)->deadlock) {
            known = id;
        } else {
            wait_graph_read_thread(graph, id);
            if (!depends_on_owner(graph, id))
                return DEADLOCK_NONE;
            uint32_t owner = wait_graph_find_owner(graph, graph_thread_at(graph, id)->lock);
            if (owner == NO_ID || !add_member(graph, owner))
                return DEADLOCK_NONE;
        }
        for (; i + 1 == graph->member_count && next_task <= i; next_task++) {
            if (graph_thread_at(graph, graph->members[next_task])->deadlock)
                continue;
            const struct graph_lock *task = lock_of_member(graph, next_task);
            if (task->result != JVM_QUEUED)
                continue;
            struct jvm_ownership ownership = task->lock.ownership;
            bool is_added = last_executor && ownership.executor == last_executor;
            if (!is_added && !add_workers(graph, ownership))
                return DEADLOCK_NONE;
            last_executor = ownership.executor;
        }
    }
    if (known == NO_ID)
        return DEADLOCK_FOUND;
    graph->members[0] = known;
    return DEADLOCK_KNOWN;
}

static bool still_waits(const struct wait_graph *graph, uint32_t index)
{
    const struct graph_thread *thread = graph_thread_at(graph, graph->members[index]);
    const struct graph_lock *row = lock_of_member(graph, index);
    struct jvm_lock now;
    if (jvm_lock_awaited(&thread->thread, jvm_wait_of(thread->snapshot.contention), &now) != JVM_FOUND)
        return false;
    if (now.address != row->lock.address || now.gc_count != row->lock.gc_count)
        return false;
    if (row->result == JVM_QUEUED)
        return true; /* only a worker takes a task from the queue, and the workers' clocks are checked */
    return jvm_lock_is_held_by(&row->lock, &graph_thread_at(graph, row->owner)->thread);
}

/* Reads each wait again, and then each clock. If no member has run since before it was walked, all those
 * waits were there at one moment. A virtual thread without a carrier has no clock, so its wait is only read
 * twice. */
static bool members_wait_at_once(const struct wait_graph *graph)
{
    for (uint32_t i = 0; i < graph->member_count; i++)
        if (!still_waits(graph, i))
            return false;
    for (uint32_t i = 0; i < graph->member_count; i++) {
        const struct graph_thread *member = graph_thread_at(graph, graph->members[i]);
        if (jvm_thread_clock_ns(&member->thread) != member->clock_ns)
            return false;
    }
    return true;
}

enum deadlock_search wait_graph_find_deadlock(struct wait_graph *graph, uint32_t thread)
{
    enum deadlock_search result = collect_members(graph, thread);
    /* The first members may only be on the way to the cycle, but the last one is in it. */
    if (result == DEADLOCK_FOUND)
        result = collect_members(graph, graph->members[graph->member_count - 1]);
    if (result == DEADLOCK_FOUND && !members_wait_at_once(graph)) {
        graph->failures++;
        return DEADLOCK_NONE;
    }
    return result;
}
