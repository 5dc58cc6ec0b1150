/* The latest stretch of a long recording, in a few pieces of which the oldest is dropped as a whole. */
#pragma once

#include "base/clock.h"
#include "profile/profile.h"

static inline uint64_t first_bucket_ticks(int64_t interval_ns)
{
    return (uint64_t)((100 * NS_PER_MS + interval_ns - 1) / interval_ns);
}

/* With the one being recorded, and one that is about to be dropped. */
enum { PIECES_KEPT = 4, PIECES_IN_MEMORY = PIECES_KEPT + 2 };

/* Starts zeroed but for keep_ticks. The pieces follow each other without a gap, and have their times set. */
struct chunk_ring {
    uint64_t keep_ticks;
    size_t count;
    struct profile *pieces[PIECES_IN_MEMORY];
};

void chunk_ring_clear(struct chunk_ring *history);

/* Takes over the period that follows those before. */
void chunk_ring_add(struct chunk_ring *history, struct profile *period);

/* The last ticks of the pieces and of latest, which follows them, or a little more to make whole buckets.
 * NULL, with err set, if memory is short. */
struct profile *chunk_ring_last(const struct chunk_ring *history, const struct profile *latest,
                                uint64_t ticks, size_t limit_bytes, struct error *err);

/* The same for a profile alone, whose call tree the result shares; see profile_borrow_tree. */
struct profile *chunk_ring_last_in_place(const struct profile *profile, uint64_t ticks, size_t limit_bytes,
                                         struct error *err);

/* Adds the totals and the duration of the pieces to those of a profile; see profile_add_totals. */
void chunk_ring_add_totals(const struct chunk_ring *history, struct profile *profile);

size_t chunk_ring_allocated_bytes(const struct chunk_ring *history);
