/* The recent past of a recording with keep. It is held as a few profiles, the chunks, so that the oldest can
 * be dropped as a whole. */
#pragma once

#include "base/clock.h"
#include "profile/profile.h"

/* The length with which the buckets of a timeline start: 100 ms, rounded up to whole ticks. */
static inline uint64_t first_bucket_ticks(int64_t interval_ns)
{
    return (uint64_t)((100 * NS_PER_MS + interval_ns - 1) / interval_ns);
}

enum {
    CHUNKS_KEPT = 4, /* finished chunks; together they are as long as keep */
    CHUNKS_IN_MEMORY =
        CHUNKS_KEPT + 2, /* with the chunk being recorded, and one that is about to be dropped */
};

/* Starts zeroed but for keep_ticks. The chunks follow each other without a gap, and have their times set. */
struct chunk_ring {
    uint64_t keep_ticks;
    size_t count;
    struct profile *chunks[CHUNKS_IN_MEMORY];
};

void chunk_ring_clear(struct chunk_ring *ring);

/* Takes over a period, which must begin where the newest chunk ends. A period that is shorter than a chunk
 * may be merged into the newest chunk. Drops the oldest chunk if the others are long enough. */
void chunk_ring_add(struct chunk_ring *ring, struct profile *period);

/* Merges the chunks and latest, which follows them, into a new profile of their last `ticks` ticks, or a few
 * more to make whole buckets. NULL, with err set, if memory is short. */
struct profile *chunk_ring_last(const struct chunk_ring *ring, const struct profile *latest, uint64_t ticks,
                                size_t limit_bytes, struct error *err);

/* Adds the totals and the duration of the chunks to those of a profile; see profile_add_totals. */
void chunk_ring_add_totals(const struct chunk_ring *ring, struct profile *profile);

size_t chunk_ring_allocated_bytes(const struct chunk_ring *ring);
