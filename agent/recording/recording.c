#include "agent/recording/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/recording/freeze.h"
#include "agent/recording/state.h"
#include "agent/sample/sampler_lock.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

static void free_ledger(struct aggregator *aggregator)
{
    if (aggregator)
        profile_free(aggregator->profile);
    free(aggregator);
}

static struct aggregator *new_ledger(const struct recording *recording, struct error *err)
{
    const struct options *options = &recording->options;
    struct aggregator *aggregator = calloc(1, sizeof *aggregator);
    if (!aggregator) {
        fail(err, "out of memory");
        return NULL;
    }
    aggregator->filter = (filter_bits)(1U << recording->subscription.slot);
    aggregator->keeps_threads_apart = options->threads;
    aggregator->profile = profile_new(MIN_PROFILE_BYTES, err);
    if (!aggregator->profile) {
        free(aggregator);
        return NULL;
    }
    profile_reserve_for_writing(aggregator->profile, options->keep_ns != 0);
    profile_begin_timeline(aggregator->profile, first_bucket_ticks(options->interval_ns));
    return aggregator;
}

/* Ends the current period at the first of its bounds after tick, and has next follow it. Call while the feed
 * is paused. */
static void attach_next(struct recording *recording, uint64_t tick)
{
    uint64_t periods = (tick - recording->first_tick) / recording->period_ticks + 1;
    recording->current->end_tick =
        min_u64(recording->first_tick + periods * recording->period_ticks, recording->end_tick);
    recording->next->first_tick = recording->current->end_tick;
    recording->next->end_tick = recording->end_tick;
    engine_attach(recording->subscription.engine, recording->next);
}

static void begin(struct recording *recording)
{
    struct engine *engine = recording->subscription.engine;
    recording->schedule = *engine_schedule(engine);
    recording->start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - recording->schedule.start_ns);
    engine_raise_limit(engine, recording->options.memlimit_bytes);
    budget_prepare_update();
    recording->first_tick = engine_lock(engine);
    int64_t start_ns =
        recording->schedule.start_ns + (int64_t)recording->first_tick * recording->schedule.interval_ns;
    bool ends = recording->options.duration_ns != 0;
    recording->end_ns = ends ? start_ns + recording->options.duration_ns : INT64_MAX;
    recording->end_tick = ends ? ticks_due_by(&recording->schedule, recording->end_ns) : UINT64_MAX;
    recording->current->first_tick = recording->first_tick;
    recording->current->end_tick = recording->end_tick;
    engine_attach(engine, recording->current);
    if (recording->period_ticks)
        attach_next(recording, recording->first_tick);
    recording_update_limits(recording);
    recording->at_start = engine_stats(engine);
    engine_unlock(engine);
}

struct recording *recording_start(struct options *options, struct error *err)
{
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording || !engine_registry_join(options, &recording->subscription, err)) {
        if (!recording)
            fail(err, "out of memory");
        free(recording);
        return NULL;
    }
    recording->options = *options;
    recording->budget.limit_bytes = options->memlimit_bytes;
    recording->history.keep_ticks = recording_ticks_in(recording, options->keep_ns);
    uint64_t bucket = first_bucket_ticks(options->interval_ns);
    uint64_t piece =
        (recording->history.keep_ticks + PIECES_KEPT * bucket - 1) / (PIECES_KEPT * bucket) * bucket;
    recording->period_ticks = options->loop_ns ? recording_ticks_in(recording, options->loop_ns) : piece;
    if (!(recording->current = new_ledger(recording, err)) ||
        (recording->period_ticks && !(recording->next = new_ledger(recording, err)))) {
        engine_registry_leave(&recording->subscription);
        engine_registry_sweep();
        free_ledger(recording->current);
        free(recording);
        return NULL;
    }
    *options = (struct options){0};
    begin(recording);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    recording_finish(recording);
    free_ledger(recording->current);
    free_ledger(recording->next);
    chunk_ring_clear(&recording->history);
    budget_close(&recording->budget);
    options_clear(&recording->options);
    free(recording->pools);
    free(recording);
}

bool recording_is_finished(const struct recording *recording)
{
    return !recording->subscription.engine;
}

int64_t recording_end_ns(const struct recording *recording)
{
    if (recording_is_finished(recording))
        return INT64_MAX;
    return engine_has_failed(recording->subscription.engine) ? 0 : recording->end_ns;
}

static struct thread_counts count_threads(const struct recording *recording)
{
    const struct subscription *subscription = &recording->subscription;
    return subscription->engine ? thread_set_counts(engine_threads(subscription->engine), subscription->slot)
                                : recording->last.threads;
}

struct recording_stats recording_measure(const struct recording *recording, uint64_t end_tick)
{
    struct engine *engine = recording->subscription.engine;
    if (!engine)
        return recording->last;
    return (struct recording_stats){&recording->options, .at_start = recording->at_start,
                                    .now = engine_stats(engine), .end_tick = end_tick,
                                    .ended_early = engine_has_failed(engine)};
}

static void keep_pools(struct recording *recording)
{
    size_t length = 0;
    FILE *out = open_memstream(&recording->pools, &length);
    if (!out)
        return;
    thread_set_print_pools(engine_threads(recording->subscription.engine), out);
    fclose(out);
}

void recording_finish(struct recording *recording)
{
    struct engine *engine = recording->subscription.engine;
    if (!engine)
        return;
    thaw_profile(engine, recording->current);
    struct aggregator *aggregators[] = {recording->current, recording->next};
    recording->end_tick = min_u64(engine_lock(engine), recording->end_tick);
    for (int i = 0; i < 2 && aggregators[i]; i++) {
        aggregators[i]->first_tick = min_u64(aggregators[i]->first_tick, recording->end_tick);
        aggregators[i]->end_tick = min_u64(aggregators[i]->end_tick, recording->end_tick);
    }
    engine_unlock(engine);
    engine_flush(engine, recording->end_tick);
    engine_lock(engine);
    for (int i = 0; i < 2 && aggregators[i]; i++)
        engine_detach(engine, aggregators[i]);
    recording->last = recording_measure(recording, recording->end_tick);
    engine_unlock(engine);
    recording->last.threads = count_threads(recording);
    if (!recording->last.threads.ever_matched)
        keep_pools(recording);
    engine_registry_leave(&recording->subscription);
    recording->subscription.engine = NULL;
}

int64_t recording_period_end_ns(const struct recording *recording)
{
    bool has_more = recording->next && recording->next->first_tick < recording->end_tick;
    return has_more ? tick_time_ns(&recording->schedule, recording->next->first_tick) : INT64_MAX;
}

/* Periods follow each other exactly, unless the clock is set. */
void recording_set_times(struct recording *recording, const struct aggregator *aggregator)
{
    int64_t interval_ns = recording->options.interval_ns;
    int64_t start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - recording->schedule.start_ns);
    if (llabs(start_unix_ns - recording->start_unix_ns) > NS_PER_S)
        recording->start_unix_ns = start_unix_ns;
    profile_set_times(
        aggregator->profile,
        &(struct profile_times){interval_ns,
                                recording->start_unix_ns + (int64_t)aggregator->first_tick * interval_ns,
                                (int64_t)(aggregator->end_tick - aggregator->first_tick) * interval_ns});
}

bool recording_describe(const struct recording *recording, struct profile *profile,
                        struct recording_stats *stats, struct error *err)
{
    stats->threads = count_threads(recording);
    stats->profile_bytes += chunk_ring_allocated_bytes(&recording->history);
    stats->budget = recording->budget;
    profile_set_threads(profile, &(struct profile_threads){stats->threads.matching, stats->threads.total});
    return recording_stats_comment(stats, profile, err);
}

static void pass_on(struct recording *recording, struct aggregator *period, struct recording_stats *stats,
                    const struct period_sink *sink)
{
    struct error err;
    recording_set_times(recording, period);
    stats->profile_bytes = profile_allocated_bytes(period->profile);
    if (recording->options.loop_ns) {
        struct profile *view = profile_view(period->profile, &err);
        if (view)
            recording_describe(recording, view, stats, &err); /* the time matters more than the comments */
        sink->take(sink->context, view ? view : period->profile, recording->period_number);
        profile_free(view);
    }
    recording->period_number++;
    if (recording->options.keep_ns) {
        chunk_ring_add(&recording->history, period->profile);
        period->profile = NULL;
    }
    free_ledger(period);
}

static void close_period(struct recording *recording, const struct period_sink *sink)
{
    struct engine *engine = recording->subscription.engine;
    struct aggregator *later = engine ? new_ledger(recording, &(struct error){0}) : NULL;
    if (engine && !later)
        return; /* the next period grows until there is memory */
    struct aggregator *period = recording->current;
    recording->current = recording->next;
    recording->next = later;
    struct recording_stats stats = recording->last;
    if (engine) {
        engine_flush(engine, period->end_tick);
        attach_next(recording, engine_lock(engine));
        engine_detach(engine, period);
        engine_drop_old_stacks(engine);
        recording_make_room(recording, profile_totals(period->profile).bytes);
        stats = recording_measure(recording, period->end_tick);
        engine_unlock(engine);
    }
    pass_on(recording, period, &stats, sink);
}

void recording_upkeep(struct recording *recording, const struct period_sink *sink)
{
    struct engine *engine = recording->subscription.engine;
    if (engine)
        thaw_profile(engine, recording->current);
    if (recording_period_end_ns(recording) <= monotonic_ns())
        close_period(recording, sink);
    if (!engine)
        return;
    budget_prepare_update();
    sampler_lock_acquire();
    recording_update_limits(recording);
    sampler_lock_release();
}

const struct options *recording_options(const struct recording *recording)
{
    return &recording->options;
}

bool recording_has_matched(struct recording *recording)
{
    return count_threads(recording).ever_matched;
}

uint64_t recording_period_number(const struct recording *recording)
{
    return recording->period_number;
}

void recording_print_start(struct recording *recording, FILE *answer)
{
    struct thread_counts counts = count_threads(recording);
    int64_t interval_us = recording->options.interval_ns / NS_PER_US;
    bool whole_ms = interval_us % 1000 == 0;
    fprintf(answer, "recording %zu of %zu threads every %" PRId64 " %s\n", counts.matching, counts.total,
            whole_ms ? interval_us / 1000 : interval_us, whole_ms ? "ms" : "us");
}

void recording_print_no_match(struct recording *recording, FILE *answer)
{
    if (recording_has_matched(recording))
        return;
    fputs("no thread matched the filter; the pools are:", answer);
    if (recording->subscription.engine)
        thread_set_print_pools(engine_threads(recording->subscription.engine), answer);
    else if (recording->pools)
        fputs(recording->pools, answer);
    fputc('\n', answer);
}
