#include "agent/recording/throttling.h"

#include "agent/recording/state.h"
#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "profile/pause_figures.h"

static void add_to_period(struct aggregator *period, const struct jvm_throttling *before,
                          const struct jvm_throttling *now, struct tick_range when)
{
    struct figure periods = {.count = now->periods - before->periods,
                             .sum = now->throttled_periods - before->throttled_periods};
    if (periods.sum > 0)
        periods.max = now->limit_millicpus;
    aggregator_add_figure(period, &(struct figure_key){.name = FIGURE_THROTTLED_PERIODS}, periods, when);
    aggregator_add_figure(period, &(struct figure_key){.name = FIGURE_THROTTLED_TIME},
                          (struct figure){.sum = now->throttled_ns - before->throttled_ns}, when);
}

void recording_read_throttling(struct recording *recording)
{
    struct throttling_reading *before = &recording->throttling;
    bool is_first = before->time_ns == 0;
    int64_t now_ns = monotonic_ns();
    uint64_t tick = ticks_due_by(&recording->schedule, now_ns);
    if (!recording->subscription.engine || (!is_first && tick == before->tick))
        return;
    struct jvm_throttling now = jvm_read_throttling();
    if (!is_first &&
        (now.periods != before->counters.periods || now.throttled_ns != before->counters.throttled_ns)) {
        struct tick_range when = {before->tick, tick - before->tick};
        sampler_lock_acquire();
        add_to_period(recording->current, &before->counters, &now, when);
        if (recording->next)
            add_to_period(recording->next, &before->counters, &now, when);
        sampler_lock_release();
    }
    *before = (struct throttling_reading){.counters = now, .tick = tick, .time_ns = now_ns};
}

int64_t recording_throttling_due_ns(const struct recording *recording)
{
    const int64_t period_ns = 200 * NS_PER_MS; /* twice the usual period of a quota */
    const struct throttling_reading *latest = &recording->throttling;
    if (!recording->subscription.engine || latest->counters.limit_millicpus == 0)
        return INT64_MAX;
    int64_t next_tick_ns = tick_time_ns(&recording->schedule, latest->tick);
    return next_tick_ns > latest->time_ns + period_ns ? next_tick_ns : latest->time_ns + period_ns;
}
