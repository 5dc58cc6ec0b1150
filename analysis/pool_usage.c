#include "analysis/pool_usage.h"

#include <stdlib.h>
#include <string.h>

/* Below 1, because a pool with a full queue still spends a little time fetching each task. */
#define SATURATED_MIN_BUSY_SHARE 0.95
/* A pool with fewer threads on average did not exist for much of the time. */
#define SATURATED_MIN_THREADS 0.9
/* Every wake-up waits briefly for a CPU, so a high share means little if the threads hardly run. A starved
 * pool must therefore also keep a minimum of threads waiting, on average. */
#define STARVED_MIN_QUEUED_SHARE 0.25
#define STARVED_MIN_QUEUED_THREADS 0.1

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

static void add_sample(struct pool_usage *usage, const struct sample *sample, const struct profile *profile,
                       const struct call_sites *sites)
{
    usage->ticks += sample->ticks;
    if (is_under_worker_loop(sites, sample->stack))
        usage->worker_ticks += sample->ticks;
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

static bool add_samples(struct intern_table *rows, struct string_table *names, const struct profile *profile,
                        const struct call_sites *sites)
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
        add_sample(&row->usage, &sample, profile, sites);
    }
    return true;
}

/* A worker that takes its task's name may leave the filter for that task. We count the time as busy. Its
 * state is not known, so it cannot be counted in a profile that keeps only some states. */
static void add_filtered_out_time(struct pool_usage *usage, const struct profile *profile)
{
    if (profile->sampling.states_left_out)
        return;
    struct pool_facts facts = profile_facts_of_pool(profile, usage->name);
    usage->filtered_out_ticks = facts.filtered_out_ticks;
    usage->left_filter_ticks = facts.left_filter_ticks;
    usage->ticks += usage->filtered_out_ticks;
    usage->busy_ticks += usage->filtered_out_ticks;
    usage->worker_ticks += usage->filtered_out_ticks;
}

static bool is_saturated(const struct pool_usage *usage, const struct profile *profile)
{
    /* Threads that we could never have seen idle always look busy, which says nothing. */
    bool takes_tasks = usage->seen_waiting_for_work || usage->worker_ticks > usage->ticks / 2;
    if (!takes_tasks || profile->sampling.states_left_out || usage->maybe_idle_ticks > usage->ticks / 2)
        return false;
    return (double)usage->busy_ticks >= SATURATED_MIN_BUSY_SHARE * (double)usage->ticks &&
           average_threads(profile, usage->ticks) >= SATURATED_MIN_THREADS;
}

static double queued_share_of(const struct profile *profile, const char *pool)
{
    struct pool_facts facts = profile_facts_of_pool(profile, pool);
    if (facts.ran_ns < 0 || facts.queued_ns < 0 || (facts.ran_ns == 0 && facts.queued_ns == 0))
        return -1;
    return (double)facts.queued_ns / ((double)facts.ran_ns + (double)facts.queued_ns);
}

static bool is_starved(const struct pool_usage *usage, const struct profile *profile)
{
    return usage->queued_share >= STARVED_MIN_QUEUED_SHARE &&
           usage->queued_share * average_threads(profile, usage->running_ticks) >= STARVED_MIN_QUEUED_THREADS;
}

static int compare_usages(const void *left, const void *right)
{
    const struct pool_usage *a = left;
    const struct pool_usage *b = right;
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
        usages->busy_ticks += usage.busy_ticks;
        add_filtered_out_time(&usage, profile);
        usage.saturated = is_saturated(&usage, profile);
        usage.queued_share = queued_share_of(profile, usage.name);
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
    bool ok = add_samples(&rows, &names, profile, sites);
    strings_clear(&names);
    if (ok)
        ok = copy_results(usages, &rows, profile);
    table_clear(&rows);
    if (ok)
        qsort(usages->pools, usages->count, sizeof *usages->pools, compare_usages);
    return ok;
}

void pool_usages_clear(struct pool_usages *usages)
{
    free(usages->pools);
    *usages = (struct pool_usages){0};
}
