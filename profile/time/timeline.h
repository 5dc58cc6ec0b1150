/* A profile's timeline, sample by sample. */
#pragma once

#include "profile/model.h"

enum { MAX_BUCKETS = 4096 };

/* Records when ticks that samples_add has counted were spent. The calls for a sample must add up to its
 * ticks. */
void timeline_add(struct profile *profile, uint32_t sample, uint64_t ticks, struct tick_range when);

/* Doubles the width of the buckets until it is at least bucket_ticks. */
void timeline_widen(struct profile *profile, uint64_t bucket_ticks);

/* Consecutive buckets in each of which a sample has the same number of ticks, above 0. */
struct run {
    uint32_t first_bucket;
    uint32_t buckets;
    uint64_t ticks_each;
};

/* As timeline_add, but exact: the buckets are never widened. The run must end within MAX_BUCKETS. False if it
 * does not fit. */
bool timeline_restore(struct profile *profile, uint32_t sample, struct run run);

struct runs;

/* Makes a reader of the profile's timeline, which must not change while the reader lives. Without a timeline,
 * no sample has runs. NULL if memory is short. */
struct runs *runs_new(const struct profile *profile);
void runs_free(struct runs *runs); /* accepts NULL */

/* The runs of one sample, in order. They add up to its ticks. Valid until the next call. */
const struct run *runs_of(const struct runs *runs, const struct sample *sample, size_t *count);

/* How many buckets the profile's duration takes; the last may be short. 0 if it has no timeline. */
uint32_t timeline_buckets(const struct profile *profile);
