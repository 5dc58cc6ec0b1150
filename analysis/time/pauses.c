#include "analysis/time/pauses.h"

#include <string.h>

#include "analysis/cause/top_list.h"
#include "base/minmax.h"
#include "profile/pause_figures.h"

static struct figure figure_of(const struct profile *profile, const char *name, const char *detail,
                               struct tick_range when)
{
    return profile_figure_during(profile, &(struct figure_key){.name = name, .detail = detail}, when);
}

static void add_cause(struct pauses *pauses, const char *name, struct figure figure)
{
    if (figure.sum == 0)
        return;
    struct pause_cause cause = {
        .name = name,
        .is_gc = strcmp(name, PAUSE_OTHER) != 0 && strcmp(name, PAUSE_SLOW_SYNC) != 0,
        .figure = {.count = max_u64(figure.count, 1), .sum = figure.sum, .max = figure.max},
    };
    if (!pauses->longest_cause || figure.max > pauses->all.max)
        pauses->longest_cause = name;
    figure_add(&pauses->all, cause.figure);
    if (cause.is_gc)
        pauses->gc_ns += figure.sum;
    top_list_insert(pauses->causes, MAX_PAUSE_CAUSES, &cause, sizeof cause,
                    offsetof(struct pause_cause, figure.sum));
    pauses->cause_count = min_u64(pauses->cause_count + 1, MAX_PAUSE_CAUSES);
}

void pauses_find(struct pauses *pauses, const struct profile *profile, struct tick_range when)
{
    const size_t most_keys = 256; /* a JVM has a few dozen; a corrupt file must not take long */
    *pauses = (struct pauses){
        .watched_ns = figure_of(profile, FIGURE_PAUSES_WATCHED, NULL, when).sum,
        .is_gc_only = figure_of(profile, FIGURE_PAUSES_WATCHED, WATCHED_GC_ONLY, when).sum > 0,
    };
    struct figure_key key;
    for (size_t cursor = 0; cursor < most_keys && profile_next_figure_key(profile, &cursor, &key);)
        if (!key.pool && key.detail && strcmp(key.name, FIGURE_PAUSES) == 0)
            add_cause(pauses, key.detail, profile_figure_during(profile, &key, when));
}

struct throttling throttling_find(const struct profile *profile, struct tick_range when)
{
    struct figure periods = figure_of(profile, FIGURE_THROTTLED_PERIODS, NULL, when);
    return (struct throttling){
        .periods = max_u64(periods.count, periods.sum), /* a window rounds the two apart */
        .throttled_periods = periods.sum,
        .throttled_ns = figure_of(profile, FIGURE_THROTTLED_TIME, NULL, when).sum,
        .limit_millicpus = periods.max,
    };
}

static bool stands_out(const struct throttling *during, const struct throttling *always)
{
    if (during->throttled_periods == 0 || during->throttled_periods < during->periods / 2)
        return false;
    double other_periods = (double)always->periods - (double)during->periods;
    double other_throttled = (double)always->throttled_periods - (double)during->throttled_periods;
    return (double)during->throttled_periods * other_periods >= 2 * other_throttled * (double)during->periods;
}

struct spike_stall spike_stall_find(const struct profile *profile, struct tick_range spike)
{
    struct spike_stall stall = {0};
    struct pauses pauses;
    pauses_find(&pauses, profile, spike);
    /* The spike's own time, not the watched time: in merged files, one JVM's pause may explain a spike. */
    double spike_ns = (double)spike.length * (double)profile_times(profile).interval_ns;
    bool is_long = (double)pauses.all.max >= spike_ns / 3 && (double)pauses.all.sum >= spike_ns / 3;
    if (pauses.cause_count > 0 && (is_long || pauses.all.sum >= pauses.watched_ns / 3)) {
        stall.pause = pauses.causes[0].name;
        stall.is_gc = pauses.causes[0].is_gc;
        stall.paused_ns = pauses.all.sum;
    }
    struct throttling during = throttling_find(profile, spike);
    struct throttling always = throttling_find(profile, WHOLE_PROFILE);
    if (stands_out(&during, &always))
        stall.throttling = during;
    return stall;
}
