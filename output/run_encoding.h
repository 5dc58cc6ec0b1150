/* How the page and our pprof extension store a sample's timeline: as three numbers for each run. */
#pragma once

#include "profile/time/timeline.h"

enum { NUMBERS_PER_RUN = 3 };

/* Encodes runs[index] as the buckets since the previous run ended, its own buckets, and the ticks in each. */
static inline void run_encode(const struct run *runs, size_t index, uint64_t numbers[NUMBERS_PER_RUN])
{
    uint32_t previous_end = index > 0 ? runs[index - 1].first_bucket + runs[index - 1].buckets : 0;
    numbers[0] = runs[index].first_bucket - previous_end;
    numbers[1] = runs[index].buckets;
    numbers[2] = runs[index].ticks_each;
}
