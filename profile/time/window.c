#include "profile/time/window.h"

#include <stdlib.h>

#include "base/minmax.h"
#include "profile/merge.h"
#include "profile/time/timeline.h"

static uint64_t ticks_in_runs(const struct runs *runs, const struct sample *sample)
{
    size_t count = 0;
    const struct run *all = runs_of(runs, sample, &count);
    uint64_t ticks = 0;
    for (size_t i = 0; i < count; i++)
        ticks += all[i].buckets * all[i].ticks_each;
    return ticks;
}

/* Fills sample_ticks from the runs, which already begin at the window, and returns the window's totals. */
static struct profile_totals count_window(const struct profile *profile, const struct runs *runs,
                                          uint64_t *sample_ticks)
{
    struct profile_totals totals = {.bytes = profile->totals.bytes};
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);) {
        uint64_t ticks = ticks_in_runs(runs, &sample);
        sample_ticks[cursor - 1] = ticks;
        totals.samples += ticks > 0;
        totals.ticks += ticks;
        if (sample.stack == STACK_OVERFLOW)
            totals.overflow_ticks += ticks;
        else if (call_tree_is_unknown(&profile->tree, sample.stack))
            totals.unknown_ticks += ticks;
    }
    return totals;
}

bool profile_keep_last(struct profile *profile, uint64_t ticks, struct error *err)
{
    struct profile_times *times = &profile->times;
    uint64_t duration = duration_in_ticks(times);
    uint64_t skipped = duration - min_u64(ticks, duration);
    struct tick_range range = profile_window(profile, (struct tick_range){skipped, UINT64_MAX});
    if (range.first_tick == 0)
        return true;

    struct runs *runs = runs_new(profile);
    uint64_t *sample_ticks = calloc(samples_cursor_end(profile), sizeof *sample_ticks);
    if (!runs || !sample_ticks) {
        runs_free(runs);
        free(sample_ticks);
        return fail(err, "out of memory for a timeline");
    }
    struct window *window = &profile->window;
    window->first_bucket = (uint32_t)(range.first_tick / profile->timeline.bucket_ticks);
    profile->totals = count_window(profile, runs, sample_ticks);
    runs_free(runs);
    window->sample_ticks = sample_ticks;
    window->part = (double)range.length / (double)duration;
    profile->timeline.buckets -= (uint32_t)min_u64(window->first_bucket, profile->timeline.buckets);
    times->start_unix_ns += (int64_t)range.first_tick * times->interval_ns;
    times->duration_ns = (int64_t)range.length * times->interval_ns;
    return true;
}
