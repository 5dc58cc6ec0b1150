#include "agent/recording/metadata.h"

#include <stdlib.h>

struct thread_counts recording_count_threads(const struct recording *recording)
{
    const struct subscription *subscription = &recording->subscription;
    if (!subscription->engine)
        return recording->final_stats.threads;
    return thread_set_counts(engine_threads(subscription->engine), subscription->slot);
}

struct recording_stats recording_read_stats(const struct recording *recording, uint64_t end_tick)
{
    struct engine *engine = recording->subscription.engine;
    if (!engine)
        return recording->final_stats;
    return (struct recording_stats){.options = &recording->options,
                                    .at_start = recording->at_start,
                                    .now = engine_stats(engine),
                                    .end_tick = end_tick,
                                    .ended_early = engine_has_failed(engine)};
}

void recording_set_times(struct recording *recording, const struct aggregator *aggregator)
{
    /* Ignore a small drift of the wall clock, so that periods follow each other exactly unless it is set. */
    int64_t start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - recording->schedule.start_ns);
    if (llabs(start_unix_ns - recording->start_unix_ns) > NS_PER_S)
        recording->start_unix_ns = start_unix_ns;
    int64_t interval_ns = recording->options.interval_ns;
    struct profile_times times = {
        .interval_ns = interval_ns,
        .start_unix_ns = recording->start_unix_ns + (int64_t)aggregator->first_tick * interval_ns,
        .duration_ns = (int64_t)(aggregator->end_tick - aggregator->first_tick) * interval_ns,
    };
    profile_set_times(aggregator->profile, &times);
}

bool recording_add_metadata(const struct recording *recording, struct profile *profile,
                            struct recording_stats *stats, struct error *err)
{
    stats->threads = recording_count_threads(recording);
    stats->profile_bytes += chunk_ring_allocated_bytes(&recording->ring);
    stats->budget = recording->budget;
    profile_set_threads(profile, &(struct profile_threads){stats->threads.matching, stats->threads.total});
    return recording_stats_add_comments(stats, profile, err);
}
