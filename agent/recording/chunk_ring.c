#include "agent/recording/chunk_ring.h"

#include <string.h>

#include "profile/memory_limit.h"
#include "profile/merge.h"

static uint64_t length_of(const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    return duration_in_ticks(&times);
}

void chunk_ring_clear(struct chunk_ring *ring)
{
    while (ring->count > 0)
        profile_free(ring->chunks[--ring->count]);
}

/* Adds a window of `from` to the end of `to`. window comes from profile_window, and is not empty. */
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

static void drop_oldest(struct chunk_ring *ring)
{
    profile_free(ring->chunks[0]);
    memmove(ring->chunks, ring->chunks + 1, --ring->count * sizeof(struct profile *));
}

/* False if the newest chunk is long enough already, or if memory is short. */
static bool append_to_newest(struct chunk_ring *ring, const struct profile *period)
{
    if (ring->count == 0)
        return false;
    struct profile *newest = ring->chunks[ring->count - 1];
    if (length_of(newest) * CHUNKS_KEPT >= ring->keep_ticks)
        return false;
    return append(newest, period, (struct tick_range){0, length_of(period)}, &(struct error){0});
}

void chunk_ring_add(struct chunk_ring *ring, struct profile *period)
{
    if (append_to_newest(ring, period))
        profile_free(period);
    else
        ring->chunks[ring->count++] = period;
    uint64_t ticks = 0;
    for (size_t i = 1; i < ring->count; i++)
        ticks += length_of(ring->chunks[i]);
    if (ticks >= ring->keep_ticks || ring->count == CHUNKS_IN_MEMORY)
        drop_oldest(ring);
}

struct profile *chunk_ring_last(const struct chunk_ring *ring, const struct profile *latest, uint64_t ticks,
                                size_t limit_bytes, struct error *err)
{
    struct profile *result = profile_new(limit_bytes, err);
    if (!result)
        return NULL;
    struct profile_times times = profile_times(latest);
    profile_set_times(result, &(struct profile_times){.interval_ns = times.interval_ns,
                                                      .start_unix_ns = times.start_unix_ns});
    profile_begin_timeline(result, first_bucket_ticks(times.interval_ns));
    uint64_t remaining = length_of(latest); /* from the start of chunk i to the end */
    for (size_t i = 0; i < ring->count; i++)
        remaining += length_of(ring->chunks[i]);
    for (size_t i = 0; i <= ring->count; i++) {
        const struct profile *chunk = i < ring->count ? ring->chunks[i] : latest;
        uint64_t skipped = remaining > ticks ? remaining - ticks : 0;
        remaining -= length_of(chunk);
        struct tick_range window = profile_window(chunk, (struct tick_range){skipped, UINT64_MAX});
        if (skipped < length_of(chunk) && !append(result, chunk, window, err)) {
            profile_free(result);
            return NULL;
        }
    }
    return result;
}

void chunk_ring_add_totals(const struct chunk_ring *ring, struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    for (size_t i = 0; i < ring->count; i++) {
        struct profile_totals totals = profile_totals(ring->chunks[i]);
        profile_add_totals(profile, &totals);
        times.duration_ns += profile_times(ring->chunks[i]).duration_ns;
    }
    if (ring->keep_ticks)
        times.duration_ns = earlier_of(times.duration_ns, (int64_t)ring->keep_ticks * times.interval_ns);
    profile_set_times(profile, &times);
}

size_t chunk_ring_allocated_bytes(const struct chunk_ring *ring)
{
    size_t bytes = 0;
    for (size_t i = 0; i < ring->count; i++)
        bytes += profile_allocated_bytes(ring->chunks[i]);
    return bytes;
}
