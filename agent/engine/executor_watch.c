#include "agent/engine/executor_watch.h"

#include <stdlib.h>

#include "agent/engine/queue_totals.h"
#include "agent/engine/state.h"
#include "agent/platform/sampled_thread.h"
#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/oom.h"
#include "base/wait_budget.h"

#define MIN_ROUND_PERIOD_NS (5 * NS_PER_MS)
#define WHOLE_PERIOD_NS (100 * NS_PER_MS)
#define WHOLE_PERIOD_PER_THREAD_NS (50 * NS_PER_US) /* a whole round visits each thread */

enum { NEW_THREADS_AT_ONCE = 256 };

struct watched_executor {
    bool is_used;
    bool is_slow; /* as in its latest reading */
    struct queue_history history;
    uint32_t pool;       /* an id in executor_watch.pools; NO_ID if it has none yet */
    unsigned evidence;   /* an enum pool_evidence from the latest whole round, or 0 */
    bool in_first_tasks; /* it has finished no task, and none waits */

    /* From its threads, at the latest whole round: */
    bool has_threads;
    filter_bits matches;
    uint32_t leading_pool; /* an id in the engine's texts */
    uint32_t lead;
};

struct watched_pool {
    uint32_t name; /* the key: an id in executor_watch.pool_names */
    struct queue_totals totals;
};

struct executor_watch {
    struct engine *engine;
    struct jvm_executors *executors;
    struct watched_executor *watched; /* by id */
    uint32_t capacity;
    uint32_t count;
    struct string_table pool_names;
    struct intern_table pools;
    int64_t looked_up_ns; /* when threads were last searched for executors; 0 before that */
    int64_t reported_ns;  /* 0 until there has been an executor */
    int64_t next_round_ns;
    int64_t next_whole_ns;
    struct cpu_budget round_budget;
    struct cpu_budget whole_budget;
    bool is_whole; /* the current round */

    size_t new_count;
    struct new_thread {
        uintptr_t id;
        pid_t tid;
        uint32_t executor; /* as in struct sampled_thread */
    } new_threads[NEW_THREADS_AT_ONCE];
};

struct executor_watch *executor_watch_new(struct engine *engine)
{
    struct executor_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->engine = engine;
    watch->pool_names = strings_empty();
    watch->pools = EMPTY_TABLE(struct watched_pool, 1);
    watch->round_budget = (struct cpu_budget){.percent = 1, .burst_ns = 5 * NS_PER_MS};
    watch->whole_budget = (struct cpu_budget){.percent = 1, .burst_ns = 50 * NS_PER_MS};
    watch->executors = jvm_executors_new();
    if (!watch->executors) {
        free(watch);
        return NULL;
    }
    return watch;
}

void executor_watch_free(struct executor_watch *watch)
{
    if (!watch)
        return;
    jvm_executors_free(watch->executors);
    strings_clear(&watch->pool_names);
    table_clear(&watch->pools);
    free(watch->watched);
    free(watch);
}

const char *executor_watch_unreadable(const struct executor_watch *watch)
{
    return jvm_executors_unreadable(watch->executors);
}

/* ---- Finding the executors of new threads */

static void collect_if_new(void *context, const struct sampled_thread *sampled)
{
    struct executor_watch *watch = context;
    if (sampled->executor == EXECUTOR_NOT_LOOKED_UP && watch->new_count < NEW_THREADS_AT_ONCE)
        watch->new_threads[watch->new_count++] =
            (struct new_thread){.id = sampled->thread.id, .tid = sampled->thread.tid};
}

/* False if memory is short. */
static bool start_watching(struct executor_watch *watch, uint32_t id)
{
    if (id >= watch->capacity) {
        uint32_t capacity = 2 * id + 8;
        struct watched_executor *watched = realloc(watch->watched, capacity * sizeof *watched);
        if (!watched) {
            oom_note();
            return false;
        }
        watch->watched = watched;
        while (watch->capacity < capacity)
            watched[watch->capacity++] = (struct watched_executor){0};
    }
    if (!watch->watched[id].is_used) {
        watch->watched[id] = (struct watched_executor){.is_used = true, .pool = NO_ID};
        watch->count++;
    }
    return true;
}

static void look_up_new_threads(void *context)
{
    struct executor_watch *watch = context;
    for (size_t i = 0; i < watch->new_count; i++) {
        struct new_thread *found = &watch->new_threads[i];
        struct jvm_thread thread = {.id = found->id, .tid = found->tid};
        uint32_t id = 0;
        found->executor = NO_EXECUTOR;
        if (!jvm_is_java_thread(thread.id) || !jvm_executors_find(watch->executors, &thread, &id))
            continue;
        if (start_watching(watch, id))
            found->executor = FIRST_EXECUTOR + id;
        else
            jvm_executors_remove(watch->executors, id);
    }
}

/* Threads that start meanwhile cannot keep it going. */
static void find_executors(struct executor_watch *watch, size_t threads, jvm_caller *call_jvm)
{
    struct sampler *sampler = watch->engine->sampler;
    for (size_t done = 0; done < threads; done += NEW_THREADS_AT_ONCE) {
        watch->new_count = 0;
        sampler_lock_acquire();
        sampler_visit(sampler, collect_if_new, watch);
        sampler_lock_release();
        if (watch->new_count == 0)
            return;
        call_jvm(look_up_new_threads, watch);
        sampler_lock_acquire();
        for (size_t i = 0; i < watch->new_count; i++) {
            const struct new_thread *found = &watch->new_threads[i];
            sampler_set_executor(sampler, found->id, found->tid, found->executor);
        }
        sampler_lock_release();
        if (watch->new_count < NEW_THREADS_AT_ONCE)
            return;
    }
}

/* ---- Reading them */

/* NULL if pool is NO_ID. */
static struct queue_totals *totals_of(const struct executor_watch *watch, uint32_t pool)
{
    return pool == NO_ID ? NULL : &((struct watched_pool *)table_row(&watch->pools, pool))->totals;
}

static unsigned evidence_of(const struct jvm_executor_reading *reading)
{
    if (reading->workers == JVM_WORKERS_UNKNOWN || reading->workers == JVM_WORKERS_IDLE)
        return 0;
    if (reading->is_full)
        return POOL_TASKS_WAITED;
    if (reading->workers == JVM_WORKERS_HAVE_ROOM)
        return POOL_HAD_ROOM;
    if (reading->workers == JVM_WORKERS_BUSY)
        return POOL_FINISHED_TASKS;
    return reading->waiting_tasks == 0 ? POOL_IN_FIRST_TASK : 0;
}

static void read_executors(void *context)
{
    struct executor_watch *watch = context;
    for (uint32_t id = 0; id < watch->capacity; id++) {
        struct watched_executor *executor = &watch->watched[id];
        /* A slow one must not use up the others' budget. */
        if (!executor->is_used || (executor->is_slow && !watch->is_whole))
            continue;
        struct jvm_executor_reading reading = jvm_executors_read(watch->executors, id, watch->is_whole);
        queue_totals_add(totals_of(watch, executor->pool), &executor->history, &reading, monotonic_ns());
        executor->is_slow = reading.is_slow;
        executor->evidence = evidence_of(&reading);
        if (reading.workers != JVM_WORKERS_UNKNOWN)
            executor->in_first_tasks = reading.has_finished_none && !reading.is_full;
    }
    for (uint32_t pool = 0; pool < watch->pools.count; pool++)
        queue_totals_end_round(totals_of(watch, pool));
}

/* ---- Giving each executor a pool, and reporting the pools */

/* An executor belongs to the pool of most of its threads: Jetty, for example, renames a few. This is Boyer
 * and Moore's majority vote. */
static void vote_for_pool(void *context, const struct sampled_thread *sampled)
{
    const struct executor_watch *watch = context;
    if (sampled->executor < FIRST_EXECUTOR)
        return;
    struct watched_executor *executor = &watch->watched[sampled->executor - FIRST_EXECUTOR];
    executor->has_threads = true;
    executor->matches |= sampled->match_state.matches | sampled->match_state.has_left;
    uint32_t pool = origin_pool_name(sampled->origin);
    if (pool == NO_TEXT)
        pool = sampled->name.pool;
    if (executor->lead == 0)
        executor->leading_pool = pool;
    if (executor->leading_pool == pool)
        executor->lead++;
    else
        executor->lead--;
}

/* What we learn holds for the open batch too, which may have begun before the executor was found. */
static void mark_first_task(void *context, struct sampled_thread *sampled)
{
    const struct executor_watch *watch = context;
    if (sampled->executor >= FIRST_EXECUTOR)
        sampled->in_first_task = watch->watched[sampled->executor - FIRST_EXECUTOR].in_first_tasks;
    sampled->snapshot.in_first_task = sampled->in_first_task;
}

/* NO_ID if memory is short. */
static uint32_t intern_pool(struct executor_watch *watch, const char *name)
{
    struct watched_pool row = {.name = strings_intern(&watch->pool_names, name, NO_BUDGET)};
    uint32_t pool = row.name == NO_ID ? NO_ID : table_intern(&watch->pools, &row, NO_BUDGET);
    if (pool == NO_ID)
        oom_note();
    return pool;
}

static const char *name_of(const struct executor_watch *watch, uint32_t pool)
{
    return strings_text(&watch->pool_names,
                        ((const struct watched_pool *)table_row(&watch->pools, pool))->name);
}

/* Starts all totals anew. An executor that is new may have existed for up to unread_ns. */
static void assign_pools(struct executor_watch *watch, int64_t unread_ns)
{
    for (uint32_t id = 0; id < watch->capacity; id++) {
        struct watched_executor *executor = &watch->watched[id];
        executor->has_threads = false;
        executor->matches = 0;
        executor->lead = 0;
    }
    sampler_visit(watch->engine->sampler, vote_for_pool, watch);
    if (watch->pool_names.index.count > 2 * watch->count) /* most names are of executors that have ended */
        strings_clear(&watch->pool_names);
    table_forget(&watch->pools);
    for (uint32_t id = 0; id < watch->capacity; id++) {
        struct watched_executor *executor = &watch->watched[id];
        bool is_new = executor->pool == NO_ID;
        executor->pool = NO_ID;
        if (executor->has_threads)
            executor->pool =
                intern_pool(watch, label_texts_get(&watch->engine->texts, executor->leading_pool));
        struct queue_totals *totals = totals_of(watch, executor->pool);
        if (!totals)
            continue;
        totals->matches |= executor->matches;
        if (is_new)
            queue_totals_add_unread(totals, &executor->history, unread_ns);
    }
}

static void report_evidence(const struct executor_watch *watch, struct tick_range when)
{
    for (uint32_t id = 0; id < watch->capacity; id++) {
        const struct watched_executor *executor = &watch->watched[id];
        if (!executor->evidence || executor->pool == NO_ID)
            continue;
        for (struct aggregator *to = watch->engine->aggregators; to; to = to->next) {
            bool overlaps = when.first_tick + when.length >= to->first_tick && when.first_tick < to->end_tick;
            if (overlaps && to->filter & executor->matches)
                profile_add_evidence(to->profile, name_of(watch, executor->pool), executor->evidence);
        }
    }
}

/* If no tick fell between the two times, the latest tick stands for them. */
static struct tick_range ticks_between(const struct tick_schedule *schedule, int64_t from_ns, int64_t to_ns)
{
    uint64_t first = ticks_due_by(schedule, from_ns);
    uint64_t end = ticks_due_by(schedule, to_ns);
    if (end > first)
        return (struct tick_range){first, end - first};
    return (struct tick_range){first > 0 ? first - 1 : 0, 1};
}

static void report(struct executor_watch *watch, int64_t now_ns)
{
    const struct tick_schedule *schedule = &watch->engine->schedule;
    int64_t from_ns = later_of(watch->reported_ns, schedule->start_ns);
    struct tick_range when = ticks_between(schedule, from_ns, now_ns);
    struct figure read_time = {.count = (uint64_t)((now_ns - from_ns) / NS_PER_US)};
    watch->reported_ns = now_ns;
    sampler_lock_acquire();
    for (struct aggregator *to = watch->engine->aggregators; to; to = to->next)
        aggregator_add_figure(to, &QUEUE_READ_TIME_KEY, read_time, when);
    for (uint32_t pool = 0; pool < watch->pools.count; pool++)
        queue_totals_report(totals_of(watch, pool), name_of(watch, pool), when, watch->engine->aggregators);
    assign_pools(watch, now_ns - later_of(watch->looked_up_ns, schedule->start_ns));
    report_evidence(watch, ticks_between(schedule, now_ns, now_ns));
    sampler_update_threads(watch->engine->sampler, mark_first_task, watch);
    sampler_lock_release();
}

static void drop_executors_without_threads(void *context)
{
    struct executor_watch *watch = context;
    for (uint32_t id = 0; id < watch->capacity; id++) {
        if (!watch->watched[id].is_used || watch->watched[id].has_threads)
            continue;
        jvm_executors_remove(watch->executors, id);
        watch->watched[id] = (struct watched_executor){0};
        watch->count--;
    }
}

/* ---- When to read */

/* Returns the number of threads. */
static size_t make_whole_round(struct executor_watch *watch, jvm_caller *call_jvm)
{
    sampler_lock_acquire();
    size_t threads = sampler_stats(watch->engine->sampler).threads;
    sampler_lock_release();
    find_executors(watch, threads, call_jvm);
    call_jvm(read_executors, watch);
    int64_t now_ns = monotonic_ns();
    if (watch->count > 0 || watch->reported_ns != 0)
        report(watch, now_ns);
    watch->looked_up_ns = now_ns;
    call_jvm(drop_executors_without_threads, watch);
    return threads;
}

/* From half the period to one and a half, at random, because a fixed gap would lock onto periodic work. */
static int64_t random_gap_ns(const struct executor_watch *watch, int64_t period_ns, int64_t now_ns)
{
    uint64_t random = random_at(watch->engine->schedule.seed, (uint64_t)(now_ns + period_ns));
    return period_ns / 2 + (int64_t)(random % (uint64_t)period_ns);
}

static void make_round(struct executor_watch *watch, jvm_caller *call_jvm)
{
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    size_t threads = 0;
    if (watch->is_whole)
        threads = make_whole_round(watch, call_jvm);
    else
        call_jvm(read_executors, watch);

    int64_t now_ns = monotonic_ns();
    struct cpu_budget *budget = watch->is_whole ? &watch->whole_budget : &watch->round_budget;
    cpu_budget_refill(budget, now_ns);
    cpu_budget_spend(budget, wait_budget_charge(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns, now_ns));
    if (watch->is_whole) {
        int64_t period_ns = later_of(WHOLE_PERIOD_NS, (int64_t)threads * WHOLE_PERIOD_PER_THREAD_NS);
        watch->next_whole_ns = now_ns + later_of(period_ns, cpu_budget_pause_ns(budget));
    }
    int64_t period_ns = earlier_of(watch->engine->schedule.interval_ns, WHOLE_PERIOD_NS);
    period_ns = later_of(later_of(period_ns, MIN_ROUND_PERIOD_NS), cpu_budget_pause_ns(&watch->round_budget));
    watch->next_round_ns = now_ns + random_gap_ns(watch, period_ns, now_ns);
}

int64_t executor_watch_poll(struct executor_watch *watch, bool must_report, jvm_caller *call_jvm)
{
    int64_t now_ns = monotonic_ns();
    watch->is_whole = must_report || now_ns >= watch->next_whole_ns;
    bool is_due = watch->count > 0 ? now_ns >= watch->next_round_ns : watch->is_whole;
    if (is_due || must_report)
        make_round(watch, call_jvm);
    return watch->count > 0 ? watch->next_round_ns : INT64_MAX;
}
