#include "agent/recording/trigger_window.h"

#include <stdlib.h>

#include "agent/recording/limits.h"
#include "agent/recording/metadata.h"
#include "agent/recording/state.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

#define WINDOW_NS (2 * NS_PER_S)
/* By then the window's last stacks have usually arrived, and engine_flush need not wait. */
#define SETTLE_NS (50 * NS_PER_MS)

static void free_window(struct aggregator *window)
{
    if (window)
        profile_free(window->profile);
    free(window);
}

static struct aggregator *new_window(const struct recording *recording, struct error *err)
{
    struct aggregator *window = calloc(1, sizeof *window);
    if (!window) {
        fail(err, "out of memory");
        return NULL;
    }
    window->filter = (filter_bits)(1U << recording->subscription.slot);
    window->profile = profile_new(MIN_PROFILE_BYTES, err);
    if (!window->profile) {
        free(window);
        return NULL;
    }
    profile_reserve_for_writing(window->profile, false); /* judging takes no more than a summary does */
    profile_begin_timeline(window->profile, trigger_bucket_ticks(recording->options.interval_ns));
    return window;
}

bool trigger_windows_init(struct recording *recording, struct error *err)
{
    if (recording->options.trigger_count == 0)
        return true;
    recording->window = new_window(recording, err);
    if (recording->window)
        recording->next_window = new_window(recording, err);
    return recording->next_window != NULL;
}

void trigger_windows_clear(struct recording *recording)
{
    free_window(recording->window);
    free_window(recording->next_window);
    recording->window = recording->next_window = NULL;
}

/* Ends the current window at the first boundary after tick, and attaches the next one to begin there. */
static void attach_next(struct recording *recording, uint64_t tick)
{
    uint64_t bucket = trigger_bucket_ticks(recording->options.interval_ns);
    uint64_t length = max_u64((recording_ticks_in(recording, WINDOW_NS) + bucket / 2) / bucket, 1) * bucket;
    struct aggregator *window = recording->window;
    uint64_t passed = tick - min_u64(window->first_tick, tick);
    window->end_tick = window->first_tick + (passed / length + 1) * length;
    window->end_tick = min_u64(window->end_tick, recording->end_tick);
    recording->next_window->recording_tick = recording->first_tick;
    recording->next_window->first_tick = window->end_tick;
    recording->next_window->end_tick = recording->end_tick;
    engine_attach(recording->subscription.engine, recording->next_window);
}

void trigger_windows_attach(struct recording *recording)
{
    if (!recording->window)
        return;
    recording->window->recording_tick = recording->first_tick;
    recording->window->first_tick = recording->first_tick;
    engine_attach(recording->subscription.engine, recording->window);
    attach_next(recording, recording->first_tick);
}

void trigger_windows_detach(struct recording *recording)
{
    if (!recording->window)
        return;
    recording->window->end_tick =
        recording->window->first_tick; /* nobody will read it, so it needs no batch */
    engine_detach(recording->subscription.engine, recording->window);
    engine_detach(recording->subscription.engine, recording->next_window);
}

int64_t recording_window_due_ns(const struct recording *recording)
{
    const struct aggregator *window = recording->window;
    if (!window || !recording->subscription.engine || window->end_tick >= recording->end_tick)
        return INT64_MAX;
    return tick_time_ns(&recording->schedule, window->end_tick - 1) + SETTLE_NS;
}

struct profile *recording_take_window(struct recording *recording)
{
    if (monotonic_ns() < recording_window_due_ns(recording))
        return NULL;
    struct aggregator *after_next = new_window(recording, &(struct error){0});
    if (!after_next)
        return NULL; /* the next window grows longer until there is memory again */
    struct engine *engine = recording->subscription.engine;
    struct aggregator *ended = recording->window;
    recording->window = recording->next_window;
    recording->next_window = after_next;
    engine_flush(engine, ended->end_tick);

    attach_next(recording, engine_lock(engine));
    engine_detach(engine, ended);
    recording_limit_windows(recording);
    struct recording_stats stats = recording_read_stats(recording, ended->end_tick);
    engine_unlock(engine);

    recording_set_times(recording, ended);
    struct profile *profile = ended->profile;
    profile_add_sampling(profile,
                         &(struct profile_sampling){.max_weight = recording_stats_max_weight(&stats)});
    free(ended);
    return profile;
}
