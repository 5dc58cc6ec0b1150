#include "analysis/time/peak_detect.h"

#include <stdlib.h>

#include "analysis/cause/top_list.h"
#include "base/minmax.h"

enum {
    /* A peak is so many standard deviations above the baseline. Noise reaches that in far fewer than one of
     * MAX_BUCKETS buckets. */
    MIN_DEVIATIONS = 5,
    /* A short series may by chance vary less than its load does. Tasks that arrive at random have a variance
     * equal to their mean, so a peak must also stand out from that noise, by so many standard deviations. */
    MIN_POISSON_DEVIATIONS = 4,
    MAX_DIP_BUCKETS = 1, /* a dip of this length does not end a peak */
};

struct baseline {
    double mean, variance;
};

uint32_t run_overlap(const struct run *run, uint32_t first_bucket, uint32_t end_bucket)
{
    uint32_t first = run->first_bucket > first_bucket ? run->first_bucket : first_bucket;
    uint32_t end = run_end(run) < end_bucket ? run_end(run) : end_bucket;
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
            scratch[count++] = (struct run){.buckets = overlap, .ticks_each = series->runs[i].ticks_each};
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

static void keep_if_large(struct peak peaks[PEAKS_KEPT], struct peak peak)
{
    top_list_insert(peaks, PEAKS_KEPT, &peak, sizeof peak, offsetof(struct peak, excess_ticks));
}

/* Finds the largest ranges of buckets that are at least 50% and min_excess above the usual level. Returns
 * whether the series is that high during its warm-up. */
static bool find_candidates(const struct series *series, const struct peak_limits *limits, uint64_t usual,
                            struct peak peaks[PEAKS_KEPT])
{
    uint64_t threshold = usual + max_u64(usual / 2, limits->min_excess);
    bool starts_high = false;
    struct peak peak = {0};
    for (const struct run *run = series->runs; run < series->runs + series->count; run++) {
        if (run->ticks_each < threshold)
            continue;
        starts_high |= run->first_bucket < limits->warm_up_end;
        if (peak.excess_ticks == 0 || run->first_bucket > peak.end_bucket + MAX_DIP_BUCKETS) {
            keep_if_large(peaks, peak);
            peak = (struct peak){.first_bucket = run->first_bucket, .usual = usual};
        }
        peak.end_bucket = run_end(run);
        peak.excess_ticks += (run->ticks_each - usual) * run->buckets;
    }
    keep_if_large(peaks, peak);
    return starts_high;
}

/* The baseline leaves out the largest peaks, which would otherwise hide each other. Further peaks stay in, so
 * a burst that keeps coming back, such as a periodic batch, counts as noise. */
static struct baseline baseline_of(const struct series *series, const struct peak peaks[PEAKS_KEPT])
{
    double buckets = 0;
    double sum = 0;
    double squares = 0;
    for (const struct run *run = series->runs; run < series->runs + series->count; run++) {
        double length = run->buckets;
        for (size_t i = 0; i < PEAKS_KEPT; i++)
            length -= run_overlap(run, peaks[i].first_bucket, peaks[i].end_bucket);
        double level = (double)run->ticks_each;
        buckets += length;
        sum += length * level;
        squares += length * level * level;
    }
    if (buckets <= 0)
        return (struct baseline){0};
    double mean = sum / buckets;
    return (struct baseline){.mean = mean, .variance = squares / buckets - mean * mean};
}

static bool stands_out(const struct peak *peak, const struct peak_limits *limits, struct baseline baseline)
{
    double height = (double)peak->level - baseline.mean;
    double poisson_variance = baseline.mean * (double)limits->one_thread;
    return peak->end_bucket - peak->first_bucket >= limits->min_buckets && height > 0 &&
           height * height >= MIN_DEVIATIONS * MIN_DEVIATIONS * baseline.variance &&
           height * height >= MIN_POISSON_DEVIATIONS * MIN_POISSON_DEVIATIONS * poisson_variance;
}

size_t peaks_find(const struct series *series, const struct peak_limits *limits, struct run *scratch,
                  struct peak peaks[PEAKS_KEPT])
{
    struct peak candidates[PEAKS_KEPT] = {0};
    uint64_t usual = series_median(series, 0, UINT32_MAX, scratch);
    bool starts_high = find_candidates(series, limits, usual, candidates);
    struct baseline baseline = baseline_of(series, candidates);
    size_t count = 0;
    for (struct peak *peak = candidates; peak < candidates + PEAKS_KEPT && peak->excess_ticks > 0; peak++) {
        peak->level = series_median(series, peak->first_bucket, peak->end_bucket, scratch);
        /* The last bucket may be short, and so look low. */
        peak->is_open = peak->end_bucket + 1 >= run_end(&series->runs[series->count - 1]);
        /* A series that starts and ends high had a long dip, as normal work has during a long stall. */
        bool is_back_to_start = starts_high && peak->is_open;
        if (peak->first_bucket >= limits->warm_up_end && !is_back_to_start &&
            stands_out(peak, limits, baseline))
            peaks[count++] = *peak;
    }
    return count;
}
