#include "analysis/pool_usage.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* A pool with work queued still spends a little time fetching each task. */
#define SATURATED_PART 0.95
/* A smaller one was not there for much of the time. */
#define SATURATED_THREADS 0.9
/* Every wake-up queues briefly, so a high part means little where threads hardly run. */
#define STARVED_PART 0.25
#define STARVED_THREADS 0.1

struct tally {
    uint32_t name;
    struct pool_usage load;
};

double average_threads(const struct profile *profile, uint64_t ticks)
{
    const struct profile_times *times = &profile->times;
    if (times->duration_ns <= 0 || times->interval_ns <= 0)
        return 0;
    return (double)ticks * (double)times->interval_ns / (double)times->duration_ns;
}

static void count(struct pool_usage *load, const struct sample *sample, const struct profile *profile,
                  const struct call_sites *places)
{
    load->ticks += sample->ticks;
    if (is_under_worker_loop(places, sample->stack))
        load->worker_ticks += sample->ticks;
    if (sample->labels.idle) {
        /* Any thread is without Java frames as it starts and ends. */
        load->seen_waiting_for_work |=
            sample->stack != STACK_ROOT && *function_at(profile, sample->stack) != '[';
        return;
    }
    load->busy_ticks += sample->ticks;
    if (sample->stack == STACK_OVERFLOW || node_at(profile, sample->stack)->root_kind != ROOT_PLAIN)
        load->unjudged_ticks += sample->ticks;
    if (sample->labels.state == STATE_RUNNING)
        load->running_ticks += sample->ticks;
}

/* A worker leaves the filter when it takes its task's name. Its state is then not known. */
static void add_time_away(struct pool_usage *load, const struct profile *profile)
{
    if (profile->sampling.states_left_out)
        return;
    load->away_ticks = profile_facts_of_pool(profile, load->name).away_ticks;
    load->gone_ticks = profile_facts_of_pool(profile, load->name).gone_ticks;
    load->ticks += load->away_ticks;
    load->busy_ticks += load->away_ticks;
    load->worker_ticks += load->away_ticks;
}

/* Threads that we could not have seen idle are always busy, and that says nothing. */
static void judge(struct pool_usage *load, const struct profile *profile)
{
    bool takes_work = load->seen_waiting_for_work || load->worker_ticks > load->ticks / 2;
    load->saturated = takes_work && !profile->sampling.states_left_out &&
                      load->unjudged_ticks <= load->ticks / 2 &&
                      (double)load->busy_ticks >= SATURATED_PART * (double)load->ticks &&
                      average_threads(profile, load->ticks) >= SATURATED_THREADS;
    struct pool_facts cpu = profile_facts_of_pool(profile, load->name);
    bool known = cpu.ran_ns >= 0 && cpu.queued_ns >= 0 && (cpu.ran_ns || cpu.queued_ns);
    load->queued_part = known ? (double)cpu.queued_ns / ((double)cpu.ran_ns + (double)cpu.queued_ns) : -1;
    load->starved = load->queued_part >= STARVED_PART &&
                    load->queued_part * average_threads(profile, load->running_ticks) >= STARVED_THREADS;
}

static int compare_loads(const void *left, const void *right)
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

static bool count_samples(struct intern_table *tallies, const struct profile *profile,
                          const struct call_sites *places)
{
    struct string_table names = strings_empty();
    struct sample sample;
    uint32_t id = 0;
    for (size_t cursor = 0; id != NO_ID && profile_next_sample(profile, &cursor, &sample);) {
        struct tally tally = {strings_intern(&names, home_of(&sample), NO_BUDGET),
                              {.name = home_of(&sample)}};
        id = tally.name == NO_ID ? NO_ID : table_intern(tallies, &tally, NO_BUDGET);
        if (id != NO_ID)
            count(&((struct tally *)table_row(tallies, id))->load, &sample, profile, places);
    }
    strings_clear(&names);
    return id != NO_ID;
}

bool loads_find(struct pool_usages *loads, const struct profile *profile, const struct call_sites *places)
{
    *loads = (struct pool_usages){0};
    struct intern_table tallies = EMPTY_TABLE(struct tally, 1);
    if (count_samples(&tallies, profile, places))
        loads->pools = calloc((size_t)tallies.count + 1, sizeof *loads->pools);
    for (uint32_t id = 0; loads->pools && id < tallies.count; id++) {
        struct pool_usage *load = &loads->pools[loads->count++];
        *load = ((const struct tally *)table_row(&tallies, id))->load;
        loads->busy_ticks += load->busy_ticks;
        add_time_away(load, profile);
        judge(load, profile);
    }
    table_clear(&tallies);
    if (loads->pools)
        qsort(loads->pools, loads->count, sizeof *loads->pools, compare_loads);
    return loads->pools != NULL;
}

void loads_clear(struct pool_usages *loads)
{
    free(loads->pools);
    *loads = (struct pool_usages){0};
}
