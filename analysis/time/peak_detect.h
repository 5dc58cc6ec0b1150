/* Finds the peaks that stand out from the noise in a number of threads over time. */
#pragma once

#include "profile/time/timeline.h"

enum { PEAKS_KEPT = 3 };

/* A number of threads over time. A level is a number of ticks in one bucket of the timeline. */
struct series {
    const struct run *runs; /* in order and without gaps, so some have level 0 */
    size_t count;           /* at least 1 */
};

struct peak_limits {
    uint64_t one_thread;  /* the level of one thread */
    uint64_t min_excess;  /* a peak's least height above the usual level */
    uint32_t min_buckets; /* a peak's least length */
    uint32_t warm_up_end; /* a peak that begins before this bucket is only how the series starts */
};

struct peak {
    uint32_t first_bucket, end_bucket;
    uint64_t level;        /* the median of the peak */
    uint64_t usual;        /* the median of the whole series */
    uint64_t excess_ticks; /* the area above the usual level */
    bool is_open;          /* the peak lasts to the end of the series */
};

/* Fills peaks, the largest first, and returns how many there are. scratch must hold series->count runs. */
size_t peaks_find(const struct series *series, const struct peak_limits *limits, struct run *scratch,
                  struct peak peaks[PEAKS_KEPT]);

/* The median level from first_bucket up to end_bucket; 0 if the series has none of these buckets. scratch
 * must hold series->count runs. */
uint64_t series_median(const struct series *series, uint32_t first_bucket, uint32_t end_bucket,
                       struct run *scratch);

static inline uint32_t run_end(const struct run *run)
{
    return run->first_bucket + run->buckets;
}

/* How many of the run's buckets lie from first_bucket up to end_bucket. */
uint32_t run_overlap(const struct run *run, uint32_t first_bucket, uint32_t end_bucket);
