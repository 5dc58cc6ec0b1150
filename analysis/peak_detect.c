#include "analysis/peak_detect.h"

#include <stdlib.h>

enum {
    DEVIATIONS = 5, /* above the calm level: noise gets there in far fewer than one of MAX_BUCKETS */
    /* A short series may happen to be calmer than its load is. Tasks that arrive at random have a variance
     * equal to their mean, so that is allowed for too. */
    RANDOM_ARRIVAL_DEVIATIONS = 4,
    DIP_BUCKETS = 1, /* do not end a rise */
};

static uint32_t end_of(const struct run *run)
{
    return run->first_bucket + run->buckets;
}

uint32_t run_overlap(const struct run *run, uint32_t first_bucket, uint32_t end_bucket)
{
    uint32_t first = run->first_bucket > first_bucket ? run->first_bucket : first_bucket;
    uint32_t end = end_of(run) < end_bucket ? end_of(run) : end_bucket;
    return end > first ? end - first : 0;
}

static int compare_levels(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return (a->ticks_each > b->ticks_each) - (a->ticks_each < b->ticks_each);
}

uint64_t series_median(const struct series *series, uint32_t first_bucket, uint32_t end_bucket,
                       struct run *scratch)
{
    size_t count = 0;
    uint32_t buckets = 0;
    for (size_t i = 0; i < series->count; i++) {
        uint32_t overlap = run_overlap(&series->runs[i], first_bucket, end_bucket);
        if (overlap > 0)
            scratch[count++] = (struct run){0, overlap, series->runs[i].ticks_each};
        buckets += overlap;
    }
    qsort(scratch, count, sizeof *scratch, compare_levels);
    uint32_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        seen += scratch[i].buckets;
        if (2 * seen >= buckets)
            return scratch[i].ticks_each;
    }
    return 0;
}

static void keep_if_large(struct rise rises[RISES_KEPT], struct rise rise)
{
    for (struct rise *kept = rises; kept < rises + RISES_KEPT; kept++) {
        if (rise.excess_ticks > kept->excess_ticks) {
            struct rise min_u64 = *kept;
            *kept = rise;
            rise = min_u64;
        }
    }
}

/* Returns whether the series starts with a rise. */
static bool find_largest(const struct series *series, uint64_t usual, struct rise rises[RISES_KEPT])
{
    uint64_t least = usual + (usual / 2 > series->least_excess ? usual / 2 : series->least_excess);
    bool starts_high = false;
    struct rise rise = {0};
    for (const struct run *run = series->runs; run < series->runs + series->count; run++) {
        if (run->ticks_each < least)
            continue;
        starts_high |= run->first_bucket < series->settled;
        if (rise.excess_ticks == 0 || run->first_bucket > rise.end_bucket + DIP_BUCKETS) {
            keep_if_large(rises, rise);
            rise = (struct rise){.first_bucket = run->first_bucket, .usual = usual};
        }
        rise.end_bucket = end_of(run);
        rise.excess_ticks += (run->ticks_each - usual) * run->buckets;
    }
    keep_if_large(rises, rise);
    return starts_high;
}

struct calm {
    double mean, variance;
};

/* Without the largest rises, which would hide each other. Rises that keep coming are so a part of the noise.
 */
static struct calm calm_of(const struct series *series, const struct rise rises[RISES_KEPT])
{
    double buckets = 0;
    double sum = 0;
    double squares = 0;
    for (const struct run *run = series->runs; run < series->runs + series->count; run++) {
        double length = run->buckets;
        for (size_t i = 0; i < RISES_KEPT; i++)
            length -= run_overlap(run, rises[i].first_bucket, rises[i].end_bucket);
        double level = (double)run->ticks_each;
        buckets += length;
        sum += length * level;
        squares += length * level * level;
    }
    double mean = buckets > 0 ? sum / buckets : 0;
    return (struct calm){mean, buckets > 0 ? squares / buckets - mean * mean : 0};
}

static bool stands_out(const struct series *series, const struct rise *rise, struct calm calm)
{
    double height = (double)rise->level - calm.mean;
    double random_variance = calm.mean * (double)series->one_thread;
    return rise->end_bucket - rise->first_bucket >= series->least_buckets && height > 0 &&
           height * height >= DEVIATIONS * DEVIATIONS * calm.variance &&
           height * height >= RANDOM_ARRIVAL_DEVIATIONS * RANDOM_ARRIVAL_DEVIATIONS * random_variance;
}

size_t rises_find(const struct series *series, struct run *scratch, struct rise rises[RISES_KEPT])
{
    struct rise largest[RISES_KEPT] = {0};
    bool starts_high = find_largest(series, series_median(series, 0, UINT32_MAX, scratch), largest);
    struct calm calm = calm_of(series, largest);
    size_t count = 0;
    for (struct rise *rise = largest; rise < largest + RISES_KEPT && rise->excess_ticks > 0; rise++) {
        rise->level = series_median(series, rise->first_bucket, rise->end_bucket, scratch);
        /* The last bucket may be short, and so look low. */
        rise->is_open = rise->end_bucket + 1 >= end_of(&series->runs[series->count - 1]);
        bool is_as_it_began = starts_high && rise->is_open;
        if (rise->first_bucket >= series->settled && !is_as_it_began && stands_out(series, rise, calm))
            rises[count++] = *rise;
    }
    return count;
}
