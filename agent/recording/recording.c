#include "agent/recording/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/recording/freeze.h"
#include "agent/recording/limits.h"
#include "agent/recording/metadata.h"
#include "agent/recording/rotation.h"
#include "agent/recording/state.h"
#include "agent/recording/throttling.h"
#include "agent/recording/trigger_window.h"
#include "base/minmax.h"
#include "options/always_on.h"

enum { FILE_LIST_DIVISOR = 16 }; /* of memlimit, for the list of the files that retain= will delete */

/* Fixes the recording's first and last tick, and attaches its aggregators to the engine. */
static void begin_sampling(struct recording *recording)
{
    struct engine *engine = recording->subscription.engine;
    const struct tick_schedule *schedule = &recording->schedule;
    recording->schedule = *engine_schedule(engine);
    recording->start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - schedule->start_ns);
    engine_raise_limit(engine, recording->options.memlimit_bytes);
    memory_budget_prepare_update();

    recording->first_tick = engine_lock(engine);
    if (recording->options.duration_ns) {
        int64_t start_ns = schedule->start_ns + (int64_t)recording->first_tick * schedule->interval_ns;
        recording->end_ns = start_ns + recording->options.duration_ns;
        recording->end_tick = ticks_due_by(schedule, recording->end_ns);
    } else {
        recording->end_ns = INT64_MAX;
        recording->end_tick = UINT64_MAX;
    }
    rotation_attach(recording);
    trigger_windows_attach(recording);
    recording_update_limits(recording);
    recording->at_start = engine_stats(engine);
    engine_unlock(engine);
}

struct recording *recording_start(struct options *options, struct error *err)
{
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording) {
        fail(err, "out of memory");
        return NULL;
    }
    if (!engine_registry_join(options, &recording->subscription, err)) {
        free(recording);
        return NULL;
    }
    recording->options = *options;
    recording->budget.limit_bytes = options->memlimit_bytes;
    recording->written =
        (struct written_files){.retention = options_retention(options),
                               .max_list_bytes = options->memlimit_bytes / FILE_LIST_DIVISOR};
    if (!rotation_init(recording, err) || !trigger_windows_init(recording, err)) {
        engine_registry_leave(&recording->subscription);
        engine_registry_sweep();
        rotation_clear(recording);
        trigger_windows_clear(recording);
        free(recording);
        return NULL;
    }
    *options = (struct options){0};
    begin_sampling(recording);
    recording_read_throttling(recording);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    recording_finish(recording);
    rotation_clear(recording);
    written_files_clear(&recording->written);
    memory_budget_close(&recording->budget);
    options_clear(&recording->options);
    free(recording->final_pools);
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

/* For recording_print_no_match, which may be called when the engine is gone. */
static void save_pools(struct recording *recording)
{
    size_t length = 0;
    FILE *out = open_memstream(&recording->final_pools, &length);
    if (!out)
        return;
    thread_set_print_pools(engine_threads(recording->subscription.engine), out);
    fclose(out);
}

static void end_by(struct aggregator *aggregator, uint64_t end_tick)
{
    aggregator->first_tick = min_u64(aggregator->first_tick, end_tick);
    aggregator->end_tick = min_u64(aggregator->end_tick, end_tick);
}

void recording_finish(struct recording *recording)
{
    struct engine *engine = recording->subscription.engine;
    if (!engine)
        return;
    thaw_profile(engine, recording->current);
    recording_read_throttling(recording);

    recording->end_tick = min_u64(engine_lock(engine), recording->end_tick);
    end_by(recording->current, recording->end_tick);
    if (recording->next)
        end_by(recording->next, recording->end_tick);
    engine_unlock(engine);

    engine_flush(engine, recording->end_tick);

    engine_lock(engine);
    engine_detach(engine, recording->current);
    if (recording->next)
        engine_detach(engine, recording->next);
    trigger_windows_detach(recording);
    recording->final_stats = recording_read_stats(recording, recording->end_tick);
    engine_unlock(engine);
    trigger_windows_clear(recording);

    recording->final_stats.threads = recording_count_threads(recording);
    if (!recording->final_stats.threads.ever_matched)
        save_pools(recording);
    engine_registry_leave(&recording->subscription);
    recording->subscription.engine = NULL;
}

const struct options *recording_options(const struct recording *recording)
{
    return &recording->options;
}

struct written_files *recording_written_files(struct recording *recording)
{
    return &recording->written;
}

bool recording_has_matched(struct recording *recording)
{
    return recording_count_threads(recording).ever_matched;
}

void recording_print_start(struct recording *recording, FILE *answer)
{
    struct thread_counts counts = recording_count_threads(recording);
    int64_t interval_us = recording->options.interval_ns / NS_PER_US;
    bool whole_ms = interval_us % 1000 == 0;
    fprintf(answer, "recording %zu of %zu threads every %" PRId64 " %s\n", counts.matching, counts.total,
            whole_ms ? interval_us / 1000 : interval_us, whole_ms ? "ms" : "us");
    if (recording->budget.is_raised)
        fprintf(answer, "memlimit is less than the threads and the buffers need, and is raised to %zu KB\n",
                recording->budget.bound_bytes / 1024);
}

void recording_print_no_match(struct recording *recording, FILE *answer)
{
    if (recording_has_matched(recording))
        return;
    fputs(NO_MATCH_MESSAGE ":", answer);
    if (recording->subscription.engine)
        thread_set_print_pools(engine_threads(recording->subscription.engine), answer);
    else if (recording->final_pools)
        fputs(recording->final_pools, answer);
    fputc('\n', answer);
}
