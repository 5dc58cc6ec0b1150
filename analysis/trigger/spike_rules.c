#include "analysis/trigger/spike_rules.h"

#include "base/clock.h"

#define MIN_SPIKE_NS NS_PER_S
#define MIN_HISTORY_NS (4 * NS_PER_S)
#define STEP_NS (2 * NS_PER_S) /* the steps in which we ask whether a pool was at work */

/* A pool is at work with either of these. A scheduler's heartbeat has less. */
#define AT_WORK_THREADS 0.2
#define AT_WORK_TASKS_PER_S 4

enum {
    MIN_BUCKETS = 3, /* for long intervals, at which a bucket is one tick */
    /* As in peak_detect.c, but higher: in a day, a trigger sees far more chances than a summary does. */
    MIN_POISSON_DEVIATIONS = 6,
};

uint64_t trigger_spike_min_level(uint64_t one_thread)
{
    return 4 * one_thread - one_thread / 2;
}

static uint32_t buckets_in(const struct spike_evidence *evidence, int64_t time_ns)
{
    return (uint32_t)((time_ns + evidence->bucket_ns - 1) / evidence->bucket_ns);
}

static uint32_t min_buckets(const struct spike_evidence *evidence)
{
    return (uint32_t)max_u64(buckets_in(evidence, MIN_SPIKE_NS), MIN_BUCKETS);
}

static double mean_of(const struct spike_evidence *evidence, const struct tracked_series *series,
                      uint32_t first, uint32_t end)
{
    double sum = 0;
    for (uint32_t bucket = first; bucket < end; bucket++)
        sum += (double)level_history_at(evidence->history, series, bucket);
    return end > first ? sum / (end - first) : 0;
}

/* The highest level that lasted for min_buckets. */
static uint64_t highest_lasting(const struct spike_evidence *evidence, uint32_t first, uint32_t end)
{
    uint32_t length = min_buckets(evidence);
    uint64_t highest = 0;
    for (; first + length <= end; first++) {
        uint64_t lowest = UINT64_MAX;
        for (uint32_t bucket = first; bucket < first + length; bucket++)
            lowest = min_u64(lowest, level_history_at(evidence->history, evidence->threads, bucket));
        highest = max_u64(highest, lowest);
    }
    return highest;
}

/* Whether the peak is high for this series and for its pool. */
static bool is_high(const struct spike_evidence *evidence, const struct peak *peak)
{
    double one_thread = (double)evidence->one_thread;
    double usual = mean_of(evidence, evidence->threads, 0, peak->first_bucket);
    double height = (double)peak->level - usual - (double)evidence->uncertain_level;
    if (height < (double)trigger_spike_min_level(evidence->one_thread))
        return false;
    if (height < mean_of(evidence, evidence->busy, 0, peak->first_bucket) / 3)
        return false;
    if (height < 2 * ((double)highest_lasting(evidence, 0, peak->first_bucket) - usual))
        return false;
    /* A short history may have seen few of the tasks that come at random. */
    double seconds = (double)peak->first_bucket * (double)evidence->bucket_ns / NS_PER_S;
    double variance = (usual + 4 * one_thread / seconds) * one_thread;
    return height * height >= MIN_POISSON_DEVIATIONS * MIN_POISSON_DEVIATIONS * variance;
}

/* Tasks queue up during a pause, and are then worked off at once. */
static bool follows_pause(const struct spike_evidence *evidence, const struct peak *peak)
{
    uint32_t first =
        peak->first_bucket - (uint32_t)min_u64(buckets_in(evidence, LONG_PAUSE_NS), peak->first_bucket);
    double mean_ms = mean_of(evidence, evidence->paused_ms, first, peak->end_bucket);
    int64_t paused_ns = (int64_t)(mean_ms * (peak->end_bucket - first) * NS_PER_MS);
    int64_t length_ns = (peak->end_bucket - peak->first_bucket) * evidence->bucket_ns;
    return length_ns + evidence->bucket_ns < MIN_SPIKE_NS + 3 * paused_ns;
}

/* Whether the pool got more tasks and kept up: their rate rose by at least half as much as the busy threads.
 */
static bool is_more_load(const struct spike_evidence *evidence, const struct peak *peak)
{
    /* The rate is known only for whole windows. */
    uint32_t step = buckets_in(evidence, STEP_NS);
    uint32_t end = level_history_length(evidence->history);
    uint32_t length = (end - peak->first_bucket + step - 1) / step * step;
    uint32_t first = end - (uint32_t)min_u64(length, end);
    double usual_tasks = mean_of(evidence, evidence->tasks, 0, first);
    double usual_busy = mean_of(evidence, evidence->busy, 0, first);
    if (usual_tasks <= 0 || usual_busy <= 0)
        return false;
    double more_tasks = mean_of(evidence, evidence->tasks, first, end) / usual_tasks - 1;
    double more_busy = mean_of(evidence, evidence->busy, first, end) / usual_busy - 1;
    return more_tasks >= 0.25 && more_tasks >= more_busy / 2;
}

/* Whether the pool was at work for two thirds of the time before the peak. */
static bool works_steadily(const struct spike_evidence *evidence, const struct peak *peak)
{
    uint32_t step = buckets_in(evidence, STEP_NS);
    uint32_t steps = 0;
    uint32_t at_work = 0;
    for (uint32_t end = peak->first_bucket; end >= step; end -= step) {
        double threads = mean_of(evidence, evidence->busy, end - step, end) / (double)evidence->one_thread;
        steps++;
        if (threads >= AT_WORK_THREADS ||
            mean_of(evidence, evidence->tasks, end - step, end) >= AT_WORK_TASKS_PER_S)
            at_work++;
    }
    return 3 * at_work >= 2 * steps;
}

/* A quick test with far lower limits than those of is_high, which spares most series the search for peaks. */
static bool has_risen_lately(const struct spike_evidence *evidence)
{
    const struct level_history *history = evidence->history;
    uint32_t end = level_history_length(history);
    uint64_t recent = history->end_bucket - history->first_new_bucket + min_buckets(evidence);
    uint32_t first = end - (uint32_t)min_u64(recent, end / 2);
    double usual = mean_of(evidence, evidence->threads, 0, first);
    double height = (double)highest_lasting(evidence, first, end) - usual;
    double one_thread = (double)evidence->one_thread;
    return height >= one_thread && height * height >= MIN_POISSON_DEVIATIONS * usual * one_thread;
}

bool trigger_spike_find(struct trigger_spike *spike, const struct spike_evidence *evidence)
{
    if (!has_risen_lately(evidence))
        return false;
    const struct level_history *history = evidence->history;
    uint32_t length = level_history_length(history);
    struct run runs[HISTORY_BUCKETS];
    struct run scratch[HISTORY_BUCKETS];
    for (uint32_t bucket = 0; bucket < length; bucket++)
        runs[bucket] = (struct run){bucket, 1, level_history_at(history, evidence->threads, bucket)};
    struct peak_limits limits = {
        .one_thread = evidence->one_thread,
        .min_excess = trigger_spike_min_level(evidence->one_thread),
        .min_buckets = min_buckets(evidence),
    };
    struct peak peaks[PEAKS_KEPT];
    size_t count = peaks_find(&(struct series){.runs = runs, .count = length}, &limits, scratch, peaks);
    for (struct peak *peak = peaks; peak < peaks + count; peak++) {
        bool is_new = length - peak->end_bucket < history->end_bucket - history->first_new_bucket;
        if (!is_new || peak->first_bucket < buckets_in(evidence, MIN_HISTORY_NS))
            continue;
        peak->level = highest_lasting(evidence, peak->first_bucket, peak->end_bucket);
        if (!is_high(evidence, peak) || follows_pause(evidence, peak) || is_more_load(evidence, peak))
            continue;
        *spike = (struct trigger_spike){.peak = *peak, .may_be_job = !works_steadily(evidence, peak)};
        return true;
    }
    return false;
}
