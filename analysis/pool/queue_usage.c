#include "analysis/pool/queue_usage.h"

#include <string.h>

#include "base/clock.h"
#include "profile/model.h"

static bool is_most_of(uint64_t part, uint64_t whole)
{
    return (double)part >= QUEUE_MIN_KNOWN_SHARE * (double)whole;
}

static double mean_of(struct figure figure)
{
    return (double)figure.sum / (double)figure.count;
}

static double nearest_whole(double value)
{
    return (double)(uint64_t)(value + 0.5);
}

/* How many executors there were on average. The readings begin and end a little off the profile's own times,
 * so a number that is close to a whole one is taken as that. */
static double average_executors(uint64_t time_us, int64_t duration_ns)
{
    const double slack = 0.05;
    double executors = (double)time_us * NS_PER_US / (double)duration_ns;
    double whole = nearest_whole(executors);
    return executors > whole - slack && executors < whole + slack && whole >= 1 ? whole : executors;
}

static void add_figures(struct figure *figures, const struct profile *profile, const char *pool)
{
    for (enum queue_figure figure = 0; figure < QUEUE_FIGURES; figure++) {
        struct figure_key key = queue_figure_key(figure, pool);
        figure_add(&figures[figure], profile_figure(profile, &key));
        if (figures[QUEUE_LIMIT].count == 0)
            return;
    }
}

/* Until the agent knows the home of workers that take their tasks' names, it files the figures under those.
 */
static void add_figures_of_task_names(struct figure *figures, const struct profile *profile, const char *pool)
{
    const struct string_table *names = &profile->labels[LABELS_POOL].names;
    for (uint32_t id = 0; id < profile->pools.count; id++) {
        const struct pool_row *row = table_row(&profile->pools, id);
        if (row->home == NO_ID || row->home == row->name)
            continue;
        const char *home = strings_text(names, row->home);
        if (profile->joins)
            home = pool_joined_name(profile->joins, profile, home);
        if (strcmp(home, pool) == 0)
            add_figures(figures, profile, strings_text(names, row->name));
    }
}

struct queue_usage queue_usage_of(const struct profile *profile, const char *pool)
{
    struct queue_usage usage = QUEUE_USAGE_UNKNOWN;
    struct figure figures[QUEUE_FIGURES] = {0};
    add_figures(figures, profile, pool);
    add_figures_of_task_names(figures, profile, pool);
    if (figures[QUEUE_LIMIT].count == 0)
        return usage;
    int64_t duration_ns = profile_times(profile).duration_ns;
    uint64_t read_us = profile_figure(profile, &QUEUE_READ_TIME_KEY).count;
    if (read_us > 0 && read_us < (uint64_t)(duration_ns / NS_PER_US))
        duration_ns = (int64_t)read_us * NS_PER_US;
    if (duration_ns <= 0)
        return usage;
    uint64_t time_us = figures[QUEUE_LIMIT].count;
    double executors = average_executors(time_us, duration_ns);
    if (figures[QUEUE_LIMIT].max < QUEUE_NO_LIMIT)
        usage.limit =
            nearest_whole(mean_of(figures[QUEUE_LIMIT]) * (executors < 1 ? 1 : nearest_whole(executors)));
    if (is_most_of(figures[QUEUE_TASKS].count, time_us))
        usage.tasks_per_s = mean_of(figures[QUEUE_TASKS]) * executors * (double)(NS_PER_S / NS_PER_US);

    struct figure length = figures[QUEUE_LENGTH];
    if (!is_most_of(length.count, time_us))
        return usage;
    usage.length = mean_of(length) * executors;
    usage.full_share = (double)figures[QUEUE_FULL].count / (double)length.count;
    /* Merged JVMs and joined pools add up their means, but their largest lengths were at different times. */
    if ((double)length.max >= 0.99 * usage.length)
        usage.max_length = (double)length.max;
    struct figure wait = figures[QUEUE_WAIT];
    if (usage.tasks_per_s > 0 && wait.count > 0 && is_most_of(wait.sum, length.sum))
        usage.wait_ms = mean_of(wait) / (double)(NS_PER_MS / NS_PER_US);
    return usage;
}
