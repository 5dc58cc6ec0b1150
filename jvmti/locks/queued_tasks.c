/* Finds the awaited tasks in the queues of ThreadPoolExecutors, ForkJoinPools and Jetty's pool. A task does
 * not know its executor, so each executor is reached through one of its workers, which stands for it in the
 * claims. */
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/owners.h"

enum { MAX_TASKS = 4096 }; /* that are read from one queue */
enum { MAX_TASK_WRAPPERS = 4 };

/* As object_follow, but asks ZGC to heal what cannot be read. */
static uintptr_t follow(uintptr_t object, const char *name)
{
    uintptr_t next = object_follow(object, name);
    if (next == OOP_NEEDS_BARRIER)
        zgc_heal_request_paths();
    return next;
}

static bool is_jetty_pool(uintptr_t executor)
{
    return object_field_address(executor, "_jobs", 'L') != 0;
}

/* The JDK's and Tomcat's Workers both have the field firstTask. Jetty's Runner has no field of its own. */
static uintptr_t executor_of(uintptr_t thread)
{
    if (object_is_a(thread, JUC "ForkJoinWorkerThread"))
        return follow(thread, "pool");
    uintptr_t task = thread_runnable(thread);
    for (int wrappers = 0; task > OOP_NEEDS_BARRIER && wrappers <= MAX_WORKER_WRAPPERS; wrappers++) {
        uintptr_t outer = follow(task, "this$0");
        if (object_field_address(task, "firstTask", 'L') || is_jetty_pool(outer))
            return outer;
        uintptr_t wrapped = 0;
        for (const char *const *name = wrapped_runnable_fields; *name && !wrapped; name++)
            wrapped = object_follow(task, *name);
        task = wrapped;
    }
    if (task == OOP_NEEDS_BARRIER)
        zgc_heal_request_paths();
    return 0;
}

uintptr_t jvm_executor_address(const struct jvm_thread *thread)
{
    if (thread->virtual.serial || !jvm_is_java_thread(thread->id))
        return 0;
    uintptr_t executor = executor_of(heap_thread_object(thread->id));
    return executor > OOP_NEEDS_BARRIER ? executor : 0;
}

static bool is_not_due(uintptr_t task)
{
    /* System.nanoTime is the monotonic clock. */
    return object_is_a(task, JUC "ScheduledThreadPoolExecutor$ScheduledFutureTask") &&
           object_number(task, "time") - monotonic_ns() > 0;
}

static bool is_future(uintptr_t task)
{
    return object_is_a(task, FUTURE_TASK) || object_is_a(task, FORK_JOIN_TASK);
}

/* Claims the task that a queue holds at an address, if any thread may wait for it. */
static void claim_task(struct census *census, uintptr_t address, struct claim claim)
{
    claim.ownership.witnesses[0] = witness_of_reference(address);
    uintptr_t task = reference_at(address);
    if (task == OOP_NEEDS_BARRIER)
        zgc_heal_request_paths();
    if (task <= OOP_NEEDS_BARRIER || is_not_due(task))
        return;
    if (object_is_a(task, JUC "ExecutorCompletionService$QueueingFuture"))
        task = object_follow(task, "task");
    else if (object_is_a(task, JUC "ForkJoinTask$RunnableExecuteAction"))
        task = follow(task, "runnable");
    /* A decorator, as for a tracing context, keeps the task as a Runnable. A task that only waits for a
     * future keeps that as a Future. */
    for (int i = 0; i < MAX_TASK_WRAPPERS && task > OOP_NEEDS_BARRIER && !is_future(task); i++) {
        task = object_follow_type(task, "Ljava/lang/Runnable;");
        claim.ownership.is_inferred = true;
    }
    claim.object = claim.lock = task;
    if (object_is_a(task, FUTURE_TASK)) {
        if (object_follow(task, "waiters"))
            census_add(census, &claim);
    } else if (object_is_a(task, FORK_JOIN_TASK)) {
        uintptr_t future = object_follow(task, "dep");
        /* A waiter sets a bit in the status up to JDK 15, and adds itself to aux later. */
        if (object_is_a(future, COMPLETABLE_FUTURE))
            claim_waiters_of(census, future, claim);
        else if (object_number(task, "status") > 0 || object_follow(task, "aux"))
            census_add(census, &claim);
    }
}

static void claim_array(struct census *census, uintptr_t array, const struct claim *claim)
{
    struct references tasks = references_of(array, 16 * MAX_TASKS); /* most of it is often empty */
    for (uint32_t i = 0; i < tasks.count; i++)
        if (reference_at(references_address(tasks, i)))
            claim_task(census, references_address(tasks, i), *claim);
}

static void claim_queue(struct census *census, uintptr_t queue, const struct claim *claim)
{
    uintptr_t node = 0;
    if (object_is_a(queue, JUC "LinkedBlockingQueue"))
        node = follow(queue, "head");
    else if (object_is_a(queue, JUC "LinkedBlockingDeque"))
        node = follow(queue, "first");
    else if (object_is_a(queue, JUC "ArrayBlockingQueue") && object_number(queue, "count") > 0)
        claim_array(census, follow(queue, "items"), claim);
    else if (object_is_a(queue, JUC "PriorityBlockingQueue") ||
             object_is_a(queue, JUC "ScheduledThreadPoolExecutor$DelayedWorkQueue"))
        claim_array(census, follow(queue, "queue"), claim);
    else if (object_number(object_follow(queue, "_size"), "value") != 0) /* Jetty's BlockingArrayQueue */
        claim_array(census, follow(queue, "_elements"), claim);
    for (int i = 0; node > OOP_NEEDS_BARRIER && i < MAX_TASKS; i++) {
        claim_task(census, object_field_address(node, "item", 'L'), *claim);
        uintptr_t next = follow(node, "next");
        node = next == node ? 0 : next; /* a node that has been taken points to itself */
    }
}

static void claim_fork_join_queues(struct census *census, uintptr_t pool, const struct claim *claim)
{
    uintptr_t array = follow(pool, "queues");
    struct references queues = references_of(array ? array : follow(pool, "workQueues"), MAX_TASKS);
    for (uint32_t i = 0; i < queues.count; i++) {
        uintptr_t queue = reference_at(references_address(queues, i));
        if (object_number(queue, "top") != object_number(queue, "base"))
            claim_array(census, follow(queue, "array"), claim);
    }
}

/* Jetty renames the workers that accept connections, so their names do not tell the pool. */
static bool is_jetty_acceptor(uintptr_t thread)
{
    uintptr_t string = follow(thread, "name");
    uintptr_t array = follow(string, "value");
    if (array <= OOP_NEEDS_BARRIER)
        return true;
    size_t stride = object_field_address(string, "coder", 'B') ? 1 : 2; /* JDK 8 has an array of chars */
    char name[128] = "";
    for (size_t i = 0; i < sizeof name - 1 && i < heap_array_length(array); i++)
        name[i] = (char)safe_read_u8(heap_array_items(array) + i * stride);
    return strstr(name, "-acceptor-") != NULL;
}

/* Whether the thread is the first that can stand for its executor since the census began to ask. */
static bool is_first_worker(const struct census *census, uintptr_t executor, uintptr_t thread)
{
    enum { SEEN_EXECUTORS = 256 };
    static uint64_t seen[SEEN_EXECUTORS];
    uint64_t hash = hash_word(hash_word(0, census->serial), executor);
    if (seen[hash % SEEN_EXECUTORS] == hash || (is_jetty_pool(executor) && is_jetty_acceptor(thread)))
        return false;
    seen[hash % SEEN_EXECUTORS] = hash;
    return true;
}

static void ask_for_queued_tasks(struct census *census, const struct jvm_thread *worker, uintptr_t thread)
{
    (void)worker;
    uintptr_t executor = executor_of(thread);
    if (executor <= OOP_NEEDS_BARRIER || !is_first_worker(census, executor, thread))
        return;
    struct claim claim = {.weight = 1, .ownership = {.executor = executor}};
    if (object_is_a(executor, JUC "ForkJoinPool"))
        claim_fork_join_queues(census, executor, &claim);
    else if (is_jetty_pool(executor))
        claim_queue(census, follow(executor, "_jobs"), &claim);
    else
        claim_queue(census, follow(executor, "workQueue"), &claim);
}

/* A submission starts a worker only while there are fewer than the parallelism. Beyond that, only a running
 * worker starts a spare one, just before it blocks. */
static uint32_t fork_join_worker_count(uintptr_t pool)
{
    int64_t total = (int16_t)(object_number(pool, "ctl") >> 32);
    int64_t parallelism = object_number(pool, "parallelism");
    if (parallelism < 0) { /* before JDK 19, ctl has the difference */
        const char *word = object_field_address(pool, "mode", 'I') ? "mode" : "config";
        parallelism = object_number(pool, word) & 0xffff;
        total += parallelism;
    }
    return total >= parallelism ? (uint32_t)total : 0;
}

uint32_t executor_worker_count(uintptr_t executor)
{
    enum { WORKER_COUNT_MASK = (1 << 29) - 1 }; /* of ThreadPoolExecutor.ctl */
    if (object_is_a(executor, JUC "ForkJoinPool"))
        return fork_join_worker_count(executor);
    uintptr_t counts = follow(executor, is_jetty_pool(executor) ? "_counts" : "ctl");
    if (counts <= OOP_NEEDS_BARRIER)
        return 0;
    int64_t value = object_number(counts, "value");
    if (is_jetty_pool(executor)) /* the high half, which is negative once the pool has stopped */
        return value > 0 ? (uint32_t)(value >> 32) : 0;
    return (uint32_t)value & WORKER_COUNT_MASK;
}

static struct census census_of_queued_tasks;
const struct census_kind queued_tasks = {
    .census = &census_of_queued_tasks, .ask = ask_for_queued_tasks, .trusts_witnesses = true};
