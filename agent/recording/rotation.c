#include "agent/recording/rotation.h"

#include <stdlib.h>

#include "agent/recording/freeze.h"
#include "agent/recording/limits.h"
#include "agent/recording/metadata.h"
#include "agent/recording/state.h"
#include "agent/recording/throttling.h"
#include "agent/sample/sampler_lock.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

static void free_period(struct aggregator *period)
{
    if (period)
        profile_free(period->profile);
    free(period);
}

static struct aggregator *new_period(const struct recording *recording, struct error *err)
{
    const struct options *options = &recording->options;
    struct aggregator *period = calloc(1, sizeof *period);
    if (!period) {
        fail(err, "out of memory");
        return NULL;
    }
    period->filter = (filter_bits)(1U << recording->subscription.slot);
    period->keeps_threads_apart = options->threads;
    period->profile = profile_new(MIN_PROFILE_BYTES, err);
    if (!period->profile) {
        free(period);
        return NULL;
    }
    profile_reserve_for_writing(period->profile, options->keep_ns != 0);
    profile_begin_timeline(period->profile, first_bucket_ticks(options->interval_ns));
    return period;
}

/* Without loop, a period is one chunk of keep, rounded up to whole buckets of the timeline. Without keep
 * either, the result is 0. */
static uint64_t period_length_ticks(const struct recording *recording)
{
    const struct options *options = &recording->options;
    if (options->loop_ns)
        return recording_ticks_in(recording, options->loop_ns);
    uint64_t bucket = first_bucket_ticks(options->interval_ns);
    return (recording->ring.keep_ticks + CHUNKS_KEPT * bucket - 1) / (CHUNKS_KEPT * bucket) * bucket;
}

bool rotation_init(struct recording *recording, struct error *err)
{
    recording->ring.keep_ticks = recording_ticks_in(recording, recording->options.keep_ns);
    recording->period_ticks = period_length_ticks(recording);
    recording->current = new_period(recording, err);
    if (!recording->current)
        return false;
    if (recording->period_ticks == 0)
        return true;
    recording->next = new_period(recording, err);
    return recording->next != NULL;
}

void rotation_clear(struct recording *recording)
{
    free_period(recording->current);
    free_period(recording->next);
    chunk_ring_clear(&recording->ring);
}

/* Ends the current period at the first boundary after tick, and attaches the next period to begin there. Call
 * it under engine_lock. */
static void attach_next(struct recording *recording, uint64_t tick)
{
    uint64_t periods = (tick - recording->first_tick) / recording->period_ticks + 1;
    recording->current->end_tick =
        min_u64(recording->first_tick + periods * recording->period_ticks, recording->end_tick);
    recording->next->recording_tick = recording->first_tick;
    recording->next->first_tick = recording->current->end_tick;
    recording->next->end_tick = recording->end_tick;
    engine_attach(recording->subscription.engine, recording->next);
}

void rotation_attach(struct recording *recording)
{
    recording->current->recording_tick = recording->first_tick;
    recording->current->first_tick = recording->first_tick;
    recording->current->end_tick = recording->end_tick;
    engine_attach(recording->subscription.engine, recording->current);
    if (recording->period_ticks)
        attach_next(recording, recording->first_tick);
}

int64_t recording_period_end_ns(const struct recording *recording)
{
    if (!recording->next || recording->next->first_tick >= recording->end_tick)
        return INT64_MAX;
    return tick_time_ns(&recording->schedule, recording->next->first_tick);
}

uint64_t recording_period_number(const struct recording *recording)
{
    return recording->period_number;
}

/* Gives a period that has ended to the sink and to the chunk ring, as the options ask, and frees it. */
static void publish_period(struct recording *recording, struct aggregator *period,
                           struct recording_stats *stats, const struct period_sink *sink)
{
    recording_set_times(recording, period);
    stats->profile_bytes = profile_allocated_bytes(period->profile);
    if (recording->options.loop_ns) {
        /* If memory is short, the period is written without its comments, since the samples matter more. */
        struct error ignored;
        struct profile *view = profile_view(period->profile, &ignored);
        if (view)
            recording_add_metadata(recording, view, stats, &ignored);
        sink->take(sink->context, view ? view : period->profile, recording->period_number);
        profile_free(view);
    }
    recording->period_number++;
    if (recording->options.keep_ns) {
        chunk_ring_add(&recording->ring, period->profile);
        period->profile = NULL;
    }
    free_period(period);
}

static void close_period(struct recording *recording, const struct period_sink *sink)
{
    struct engine *engine = recording->subscription.engine;
    struct aggregator *after_next = NULL;
    if (engine) {
        after_next = new_period(recording, &(struct error){0});
        if (!after_next)
            return; /* the next period grows longer until there is memory again */
    }
    struct aggregator *ended = recording->current;
    recording->current = recording->next;
    recording->next = after_next;
    struct recording_stats stats = recording->final_stats;
    if (engine) {
        engine_flush(engine, ended->end_tick);
        uint64_t tick = engine_lock(engine);
        attach_next(recording, tick);
        engine_detach(engine, ended);
        engine_drop_old_stacks(engine);
        recording_divide_share(recording, profile_totals(ended->profile).bytes);
        stats = recording_read_stats(recording, ended->end_tick);
        engine_unlock(engine);
    }
    publish_period(recording, ended, &stats, sink);
}

static void update_limits(struct recording *recording)
{
    memory_budget_prepare_update();
    sampler_lock_acquire();
    recording_update_limits(recording);
    sampler_lock_release();
}

void recording_poll(struct recording *recording, const struct period_sink *sink)
{
    struct engine *engine = recording->subscription.engine;
    if (engine)
        thaw_profile(engine, recording->current);
    recording_read_throttling(recording);
    if (recording_period_end_ns(recording) <= monotonic_ns())
        close_period(recording, sink);
    if (!engine)
        return;
    update_limits(recording);
    while (recording_give_memory_back(recording)) /* more threads may start meanwhile */
        update_limits(recording);
    recording_add_open_batches_in_time(recording);
}
