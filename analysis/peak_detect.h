/* Tells the rises in a number of threads over time from its noise. Only for analysis/spikes.c. */
#pragma once

#include "profile/timeline.h"

enum { RISES_KEPT = 3 };

/* Levels are in ticks per bucket. */
struct series {
    struct run *runs; /* in order and without a gap, so some have no ticks; at least one */
    size_t count;
    uint64_t one_thread;    /* its level */
    uint64_t least_excess;  /* above the usual level */
    uint32_t least_buckets; /* in a rise */
    uint32_t settled;       /* a rise that begins before this bucket is how the series starts */
};

struct rise {
    uint32_t first_bucket, end_bucket;
    uint64_t level, usual; /* the medians of the rise and of the series */
    uint64_t excess_ticks;
    bool is_open; /* it lasts to the end of the series */
};

/* Fills rises with the largest that stand out, and returns how many. scratch has room for series->count. */
size_t rises_find(const struct series *series, struct run *scratch, struct rise rises[RISES_KEPT]);

/* The median level from first_bucket up to end_bucket; 0 if the series has none of them. */
uint64_t series_median(const struct series *series, uint32_t first_bucket, uint32_t end_bucket,
                       struct run *scratch);

/* How many of the run's buckets lie from first_bucket up to end_bucket. */
uint32_t run_overlap(const struct run *run, uint32_t first_bucket, uint32_t end_bucket);
