#include "analysis/pool/pool_usage.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/pool/task_stacks.h"

/* Below 1, because a pool with a full queue still spends a little time fetching each task. */
#define SATURATED_MIN_BUSY_SHARE 0.95
/* Of the time, for the queue alone to decide. */
#define SATURATED_MIN_FULL_SHARE 0.9
/* A pool with fewer threads on average did not exist for much of the time. */
#define SATURATED_MIN_THREADS 0.9
/* Every wake-up waits briefly for a CPU, so a high share means little if the threads are hardly busy. A
 * starved pool must therefore also keep a minimum of threads waiting, on average. */
#define STARVED_MIN_QUEUED_SHARE 0.25
#define STARVED_MIN_QUEUED_THREADS 0.1

enum { EXECUTOR_EVIDENCE = POOL_TASKS_WAITED | POOL_HAD_ROOM | POOL_FINISHED_TASKS | POOL_IN_FIRST_TASK };

struct usage_row {
    uint32_t name; /* the key: an id in a string table */
    struct pool_usage usage;
};

double average_threads(const struct profile *profile, uint64_t ticks)
{
    const struct profile_times *times = &profile->times;
    if (times->duration_ns <= 0 || times->interval_ns <= 0)
        return 0;
    return (double)ticks * (double)times->interval_ns / (double)times->duration_ns;
}

static void add_sample(struct pool_usage *usage, const struct sample *sample, const struct profile *profile)
{
    usage->ticks += sample->ticks;
    if (!sample->labels.out_of_focus) {
        usage->focused_ticks += sample->ticks;
        usage->focused_busy_ticks += sample->labels.idle ? 0 : sample->ticks;
    }
    usage->has_task_names |= sample->labels.home != NULL;
    if (sample->labels.idle_inferred)
        usage->inferred_idle_ticks += sample->ticks;
    if (sample->labels.idle) {
        /* A thread without Java frames counts as idle, but any thread has none as it starts and ends. */
        if (sample->stack != STACK_ROOT && *function_at(profile, sample->stack) != '[')
            usage->seen_waiting_for_work = true;
        return;
    }
    usage->busy_ticks += sample->ticks;
    if (sample->stack == STACK_OVERFLOW || node_at(profile, sample->stack)->root_kind != ROOT_PLAIN)
        usage->maybe_idle_ticks += sample->ticks;
    if (sample->labels.state == STATE_RUNNING)
        usage->running_ticks += sample->ticks;
}

static bool add_samples(struct intern_table *rows, struct string_table *names, const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        uint32_t name = strings_intern(names, home_of(&sample), NO_BUDGET);
        if (name == NO_ID)
            return false;
        struct usage_row new_row = {.name = name, .usage.name = home_of(&sample)};
        uint32_t id = table_intern(rows, &new_row, NO_BUDGET);
        if (id == NO_ID)
            return false;
        struct usage_row *row = table_row(rows, id);
        add_sample(&row->usage, &sample, profile);
    }
    return true;
}

/* Workers that have their own name only for a moment between tasks may never be sampled under it. Their pools
 * get a row all the same, which shows where the threads went. */
static bool add_pools_that_left(struct intern_table *rows, struct string_table *names,
                                const struct profile *profile)
{
    for (uint32_t id = 0; id < profile->pools.count; id++) {
        const struct pool_row *pool = table_row(&profile->pools, id);
        const char *text = strings_text(&profile->labels[LABELS_POOL].names, pool->name);
        struct pool_facts facts = profile_facts_of_row(profile, pool);
        if (facts.evidence & POOL_PRORATED || (facts.filtered_out_ticks == 0 && facts.left_filter_ticks == 0))
            continue;
        struct usage_row row = {.name = strings_intern(names, text, NO_BUDGET), .usage.name = text};
        if (row.name == NO_ID || table_intern(rows, &row, NO_BUDGET) == NO_ID)
            return false;
    }
    return true;
}

/* Whether the share is too large for a pool to be called saturated without it. */
static bool is_notable(uint64_t ticks, const struct pool_usage *usage)
{
    return (double)ticks > (1 - SATURATED_MIN_BUSY_SHARE) * (double)usage->ticks;
}

static bool never_had_room(const struct pool_usage *usage)
{
    return usage->evidence & (POOL_TASKS_WAITED | POOL_FINISHED_TASKS) && !(usage->evidence & POOL_HAD_ROOM);
}

/* A worker that takes its task's name may leave the filter for that task. We count that time as busy, but
 * only if the filter lets us see the worker when it is idle. With a filter on a task's name, it is the other
 * way round. The time's state is not known, so it cannot be counted in a profile that keeps only some states.
 */
static void add_filtered_out_time(struct pool_usage *usage, const struct pool_facts *facts,
                                  const struct profile *profile)
{
    if (profile->sampling.states_left_out)
        return;
    usage->left_filter_ticks = facts->left_filter_ticks;
    if (usage->seen_waiting_for_work || usage->evidence & POOL_OWN_NAME_KEPT || never_had_room(usage)) {
        usage->filtered_out_ticks = facts->filtered_out_ticks;
        usage->ticks += usage->filtered_out_ticks;
        usage->busy_ticks += usage->filtered_out_ticks;
        return;
    }
    usage->left_filter_ticks += facts->filtered_out_ticks;
    usage->is_partial = is_notable(usage->left_filter_ticks, usage) ||
                        (usage->evidence & POOL_NARROWED && usage->has_task_names);
}

/* Whether all of the pool was seen, and was almost never idle. */
static bool is_always_busy(const struct pool_usage *usage, const struct profile *profile)
{
    if (usage->is_partial || usage->evidence & POOL_NARROWED || profile->sampling.states_left_out)
        return false;
    if (usage->maybe_idle_ticks > usage->ticks / 2 && !never_had_room(usage))
        return false;
    bool is_guess = usage->evidence & POOL_PRORATED && is_notable(usage->filtered_out_ticks, usage);
    if (is_guess && !never_had_room(usage))
        return false;
    return (double)usage->busy_ticks >= SATURATED_MIN_BUSY_SHARE * (double)usage->ticks &&
           average_threads(profile, usage->ticks) >= SATURATED_MIN_THREADS;
}

/* This holds even if some threads look idle, as those do that Jetty keeps for accepting and selecting. */
static bool has_standing_queue(const struct pool_usage *usage, const struct profile *profile)
{
    if (usage->evidence & POOL_NARROWED || profile->sampling.states_left_out)
        return false;
    return usage->queue.full_share >= SATURATED_MIN_FULL_SHARE &&
           usage->queue.length >= SATURATED_MIN_FULL_SHARE;
}

static bool needs_task_ticks(const struct pool_usage *usage, const struct profile *profile)
{
    return !(usage->evidence & EXECUTOR_EVIDENCE) && !usage->seen_waiting_for_work &&
           is_always_busy(usage, profile);
}

/* Threads that never look for more work are always busy, which says nothing. The strongest evidence decides.
 */
static bool lacks_threads(const struct pool_usage *usage)
{
    if (usage->evidence & (POOL_TASKS_WAITED | POOL_FINISHED_TASKS))
        return true;
    if (usage->evidence & POOL_HAD_ROOM)
        return false;
    if (usage->seen_waiting_for_work)
        return true;
    if (usage->evidence & POOL_IN_FIRST_TASK)
        return false;
    return usage->task_ticks + usage->filtered_out_ticks > usage->ticks / 2;
}

/* The kernel's figures are a sample, so they give only the part of the running time that waited. */
static double queued_share_of(const struct pool_usage *usage, const struct pool_facts *facts,
                              const struct profile *profile)
{
    uint64_t sampled_busy_ticks = usage->busy_ticks - usage->filtered_out_ticks;
    bool is_measured = facts->ran_ns >= 0 && facts->queued_ns >= 0 && (facts->ran_ns || facts->queued_ns);
    if (!is_measured || sampled_busy_ticks == 0 || profile->sampling.states_left_out)
        return -1;
    double of_running = (double)facts->queued_ns / ((double)facts->ran_ns + (double)facts->queued_ns);
    return of_running * (double)usage->running_ticks / (double)sampled_busy_ticks;
}

static bool is_starved(const struct pool_usage *usage, const struct profile *profile)
{
    double busy_threads = average_threads(profile, usage->busy_ticks - usage->filtered_out_ticks);
    return usage->queued_share >= STARVED_MIN_QUEUED_SHARE &&
           usage->queued_share * busy_threads >= STARVED_MIN_QUEUED_THREADS;
}

static void add_facts(struct intern_table *rows, const struct profile *profile)
{
    for (uint32_t id = 0; id < rows->count; id++) {
        struct pool_usage *usage = &((struct usage_row *)table_row(rows, id))->usage;
        struct pool_facts facts = profile_facts_of_pool(profile, usage->name);
        usage->evidence = (unsigned)facts.evidence;
        usage->queue = queue_usage_of(profile, usage->name);
        add_filtered_out_time(usage, &facts, profile);
        usage->is_partial |= usage->ticks == 0;
        usage->queued_share = queued_share_of(usage, &facts, profile);
    }
}

/* Whether one thread seems to have been here for the whole recording, with no other doing the same work. */
static bool is_lone_wait(const struct sample *sample, const struct profile *profile)
{
    double threads = average_threads(profile, sample->ticks);
    return !sample->labels.thread && threads > 0.99 && threads < 1.01;
}

/* A row's id is that of its name. */
static void add_task_ticks(struct intern_table *rows, const struct string_table *names,
                           const struct profile *profile, const struct call_sites *sites)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        if (!is_under_worker_loop(sites, sample.stack) || is_lone_wait(&sample, profile))
            continue;
        struct usage_row *row = table_row(rows, strings_find(names, home_of(&sample)));
        if (needs_task_ticks(&row->usage, profile) && runs_finite_task(profile, sample.stack))
            row->usage.task_ticks += sample.ticks;
    }
}

static int compare_usages(const void *left, const void *right, void *context)
{
    const struct pool_usages *usages = context;
    const struct pool_usage *a = left;
    const struct pool_usage *b = right;
    if (usages->unfocused_busy_ticks > 0 && (a->focused_busy_ticks > 0) != (b->focused_busy_ticks > 0))
        return a->focused_busy_ticks > 0 ? -1 : 1;
    if (a->saturated != b->saturated)
        return a->saturated ? -1 : 1;
    if (a->starved != b->starved)
        return a->starved ? -1 : 1;
    if (a->busy_ticks != b->busy_ticks)
        return a->busy_ticks > b->busy_ticks ? -1 : 1;
    if (a->ticks != b->ticks)
        return a->ticks > b->ticks ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool copy_results(struct pool_usages *usages, const struct intern_table *rows,
                         const struct profile *profile)
{
    usages->pools = calloc((size_t)rows->count + 1, sizeof *usages->pools);
    if (!usages->pools)
        return false;
    for (uint32_t id = 0; id < rows->count; id++) {
        const struct usage_row *row = table_row(rows, id);
        struct pool_usage usage = row->usage;
        usages->busy_ticks += usage.focused_busy_ticks;
        usages->focused_ticks += usage.focused_ticks;
        usages->unfocused_busy_ticks +=
            usage.busy_ticks - usage.filtered_out_ticks - usage.focused_busy_ticks;
        usage.saturated =
            has_standing_queue(&usage, profile) || (is_always_busy(&usage, profile) && lacks_threads(&usage));
        usage.starved = is_starved(&usage, profile);
        usages->pools[usages->count++] = usage;
    }
    return true;
}

bool pool_usages_find(struct pool_usages *usages, const struct profile *profile,
                      const struct call_sites *sites)
{
    *usages = (struct pool_usages){0};
    struct string_table names = strings_empty();
    struct intern_table rows = EMPTY_TABLE(struct usage_row, 1);
    bool ok = add_samples(&rows, &names, profile);
    if (ok)
        ok = add_pools_that_left(&rows, &names, profile);
    if (ok) {
        add_facts(&rows, profile);
        add_task_ticks(&rows, &names, profile, sites);
    }
    strings_clear(&names);
    if (ok)
        ok = copy_results(usages, &rows, profile);
    table_clear(&rows);
    if (ok)
        qsort_r(usages->pools, usages->count, sizeof *usages->pools, compare_usages, usages);
    return ok;
}

void pool_usages_clear(struct pool_usages *usages)
{
    free(usages->pools);
    *usages = (struct pool_usages){0};
}
