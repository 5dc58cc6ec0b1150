#include "agent/recording/chunk_ring.h"

#include <string.h>

#include "profile/memory_limit.h"
#include "profile/merge.h"

static uint64_t length_of(const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    return (uint64_t)(times.duration_ns / times.interval_ns);
}

void chunk_ring_clear(struct chunk_ring *history)
{
    while (history->count > 0)
        profile_free(history->pieces[--history->count]);
}

/* window is from profile_window, and not empty. */
static bool append(struct profile *to, const struct profile *from, struct tick_range window,
                   struct error *err)
{
    struct profile_times times = profile_times(to);
    struct merge merge = {.window = window, .offset = length_of(to)};
    if (times.duration_ns == 0)
        times.start_unix_ns =
            profile_times(from).start_unix_ns + (int64_t)window.first_tick * times.interval_ns;
    times.duration_ns += (int64_t)window.length * times.interval_ns;
    if (!profile_merge(to, from, &merge, err))
        return false;
    profile_set_times(to, &times);
    return true;
}

static void drop_oldest(struct chunk_ring *history)
{
    profile_free(history->pieces[0]);
    memmove(history->pieces, history->pieces + 1, --history->count * sizeof(struct profile *));
}

void chunk_ring_add(struct chunk_ring *history, struct profile *period)
{
    struct profile *newest = history->count > 0 ? history->pieces[history->count - 1] : NULL;
    if (newest && length_of(newest) * PIECES_KEPT < history->keep_ticks &&
        append(newest, period, (struct tick_range){0, length_of(period)}, &(struct error){0}))
        profile_free(period);
    else
        history->pieces[history->count++] = period;
    uint64_t ticks = 0;
    for (size_t i = 1; i < history->count; i++)
        ticks += length_of(history->pieces[i]);
    if (ticks >= history->keep_ticks || history->count == PIECES_IN_MEMORY)
        drop_oldest(history);
}

/* Fills result, which is new, and returns it. Frees it on failure. */
static struct profile *gather(struct profile *result, const struct chunk_ring *history,
                              const struct profile *latest, uint64_t ticks, struct error *err)
{
    struct profile_times times = profile_times(latest);
    profile_set_times(result, &(struct profile_times){times.interval_ns, times.start_unix_ns, 0});
    profile_begin_timeline(result, first_bucket_ticks(times.interval_ns));
    uint64_t later = length_of(latest); /* from the piece in hand on */
    for (size_t i = 0; i < history->count; i++)
        later += length_of(history->pieces[i]);
    for (size_t i = 0; i <= history->count; i++) {
        const struct profile *piece = i < history->count ? history->pieces[i] : latest;
        uint64_t skipped = later > ticks ? later - ticks : 0;
        later -= length_of(piece);
        struct tick_range window = profile_window(piece, (struct tick_range){skipped, UINT64_MAX});
        if (skipped < length_of(piece) && !append(result, piece, window, err)) {
            profile_free(result);
            return NULL;
        }
    }
    return result;
}

struct profile *chunk_ring_last(const struct chunk_ring *history, const struct profile *latest,
                                uint64_t ticks, size_t limit_bytes, struct error *err)
{
    struct profile *result = profile_new(limit_bytes, err);
    return result ? gather(result, history, latest, ticks, err) : NULL;
}

struct profile *chunk_ring_last_in_place(const struct profile *profile, uint64_t ticks, size_t limit_bytes,
                                         struct error *err)
{
    struct profile *result = profile_new(limit_bytes, err);
    if (!result)
        return NULL;
    profile_borrow_tree(result, profile);
    return gather(result, &(struct chunk_ring){0}, profile, ticks, err);
}

void chunk_ring_add_totals(const struct chunk_ring *history, struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    for (size_t i = 0; i < history->count; i++) {
        struct profile_totals totals = profile_totals(history->pieces[i]);
        profile_add_totals(profile, &totals);
        times.duration_ns += profile_times(history->pieces[i]).duration_ns;
    }
    if (history->keep_ticks)
        times.duration_ns = earlier_of(times.duration_ns, (int64_t)history->keep_ticks * times.interval_ns);
    profile_set_times(profile, &times);
}

size_t chunk_ring_allocated_bytes(const struct chunk_ring *history)
{
    size_t bytes = 0;
    for (size_t i = 0; i < history->count; i++)
        bytes += profile_allocated_bytes(history->pieces[i]);
    return bytes;
}
