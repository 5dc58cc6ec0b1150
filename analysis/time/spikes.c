#include "analysis/time/spikes.h"

#include <stdlib.h>

#include "analysis/cause/top_list.h"
#include "analysis/time/peak_detect.h"
#include "analysis/time/time_series.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "profile/request/kinds.h"

#define MIN_SPIKE_NS (300 * NS_PER_MS)
#define WARM_UP_NS NS_PER_S /* of a pool that starts during the profile */

enum {
    MIN_SPIKE_TICKS = 3,
    MIN_SHARE_DIVISOR = 20, /* a spike adds at least 1/20 of the pool's average busy threads */
    /* One sampled virtual thread may stand for hundreds, and if sampling passes are slow, it does so for a
     * long time. A spike must therefore add at least so many sampled threads. */
    MIN_WEIGHTED_SAMPLES = 3,
};

struct spike_candidate {
    struct series_id series;
    struct peak peak;
};

struct spike_search {
    const struct profile *profile;
    const struct call_sites *sites;
    struct series_index index;
    uint64_t bucket_ticks;                    /* which is also the level of one thread */
    struct run *runs, *pool_runs, *scratch;   /* each holds timeline.buckets runs */
    struct spike_candidate best[SPIKES_KEPT]; /* the largest first; unused entries have no excess_ticks */
};

/* The buckets that cover ns, or MIN_SPIKE_TICKS if that is longer. */
static uint32_t buckets_covering(const struct spike_search *search, int64_t ns)
{
    uint64_t ticks = max_u64((uint64_t)(ns / search->profile->times.interval_ns), MIN_SPIKE_TICKS);
    return (uint32_t)((ticks - 1) / search->bucket_ticks + 1);
}

/* A single thread that moves on to the next step of its work is no spike, so a spike takes 1.5 more threads
 * than usual. A single thread that waits for a lock is one, so there it takes 0.8. */
static uint64_t min_excess(const struct spike_search *search, struct series_id series,
                           const struct indexed_pool *pool)
{
    uint32_t pool_buckets = pool->end_bucket - pool->first_bucket;
    uint64_t one_thread = search->bucket_ticks;
    uint64_t max_weight = search->profile->sampling.max_weight;
    uint64_t excess = one_thread + one_thread / 2;
    if (max_weight > 1 && pool->has_virtual_threads)
        excess = MIN_WEIGHTED_SAMPLES * max_weight * one_thread;
    else if (series.kind == SERIES_CAUSE && series.cause->key.lock != NO_ID)
        excess = one_thread - one_thread / 5;
    return max_u64(max_u64(excess, 1), pool->busy_ticks / pool_buckets / MIN_SHARE_DIVISOR);
}

/* Whether the pool has only grown for good, and its new threads do what the old ones did. We assume so if the
 * pool is over 1.5 times as large, and the peak's share of it is at most twice the usual share. */
static bool is_pool_growth(const struct spike_search *search, struct series_id id, const struct peak *peak)
{
    if (!peak->is_open)
        return false;
    id.kind = SERIES_POOL_SIZE;
    struct series size = {.runs = search->pool_runs,
                          .count = series_read(&search->index, id, search->pool_runs)};
    double before = (double)series_median(&size, 0, peak->first_bucket, search->scratch);
    double during = (double)series_median(&size, peak->first_bucket, peak->end_bucket, search->scratch);
    return during > 1.5 * before && (double)peak->level * before <= 2 * (double)peak->usual * during;
}

/* Whether a kept spike of the first series would say all that a peak of the second, at the same time, does.
 */
static bool explains(const struct spike_search *search, struct series_id kept, struct series_id series)
{
    if (series.kind == SERIES_POOL_BUSY)
        return series_has_pool(&search->index, kept, series.pool);
    return kept.spans_pools && !series.spans_pools && kept.cause->first_part == series.cause->first_part;
}

/* The kept spike that explains the peak, or NULL. */
static struct spike_candidate *explanation_of(struct spike_search *search, struct series_id series,
                                              const struct peak *peak)
{
    for (struct spike_candidate *kept = search->best; kept < search->best + SPIKES_KEPT; kept++)
        if (kept->peak.first_bucket < peak->end_bucket && peak->first_bucket < kept->peak.end_bucket &&
            explains(search, kept->series, series))
            return kept;
    return NULL;
}

static void drop_candidate(struct spike_search *search, struct spike_candidate *candidate)
{
    for (; candidate + 1 < search->best + SPIKES_KEPT; candidate++)
        candidate[0] = candidate[1];
    *candidate = (struct spike_candidate){0};
}

static void consider_peak(struct spike_search *search, struct series_id series, const struct peak *peak)
{
    struct spike_candidate *kept = explanation_of(search, series, peak);
    if (kept) {
        /* If one pool has nearly all of a rise, its own spike is the more precise. */
        if (series.kind != SERIES_CAUSE || (double)peak->excess_ticks < 0.9 * (double)kept->peak.excess_ticks)
            return;
        drop_candidate(search, kept);
    } else if (peak->excess_ticks <= search->best[SPIKES_KEPT - 1].peak.excess_ticks ||
               is_pool_growth(search, series, peak)) {
        return;
    }
    struct spike_candidate candidate = {.series = series, .peak = *peak};
    top_list_insert(search->best, SPIKES_KEPT, &candidate, sizeof candidate,
                    offsetof(struct spike_candidate, peak.excess_ticks));
}

static void search_series(struct spike_search *search, struct series_id id)
{
    struct series series = {.runs = search->runs, .count = series_read(&search->index, id, search->runs)};
    if (series.count == 0)
        return;
    struct indexed_pool pool = pools_of_series(&search->index, id);
    uint32_t start = pool.first_bucket;
    struct peak_limits limits = {
        .one_thread = search->bucket_ticks,
        .min_excess = min_excess(search, id, &pool),
        .min_buckets = buckets_covering(search, MIN_SPIKE_NS),
        .warm_up_end = start + (start > 0 ? buckets_covering(search, WARM_UP_NS) : 1),
    };
    struct peak peaks[PEAKS_KEPT];
    size_t count = peaks_find(&series, &limits, search->scratch, peaks);
    for (size_t i = 0; i < count; i++)
        consider_peak(search, id, &peaks[i]);
}

/* A cause is searched in all pools together, and then in each, where the others cannot hide a rise. Whole
 * pools come last, so that one is reported only for a peak that no single cause explains. */
static void search_all_series(struct spike_search *search)
{
    const struct series_index *index = &search->index;
    for (uint32_t cause = 0; cause < index->causes.count; cause++) {
        struct series_id id = series_of_cause(index, cause);
        id.spans_pools = true;
        if (id.cause->first_part == cause && id.cause->next_part != NO_ID)
            search_series(search, id);
    }
    for (uint32_t cause = 0; cause < index->causes.count; cause++)
        search_series(search, series_of_cause(index, cause));
    for (uint32_t cause = 0; cause < index->causes.count; cause++) {
        const struct indexed_pool *pool = series_of_cause(index, cause).pool;
        if (pool->first_cause == cause) /* once for each pool that was ever busy */
            search_series(search, (struct series_id){.kind = SERIES_POOL_BUSY, .pool = pool});
    }
}

struct spike_filter {
    const struct series_index *index;
    const struct spike_candidate *candidate;
};

static uint64_t ticks_in_spike(const void *context, const struct sample *sample, size_t position)
{
    const struct spike_filter *filter = context;
    if (!series_has_busy_sample(filter->index, filter->candidate->series, position))
        return 0;
    const struct peak *peak = &filter->candidate->peak;
    size_t count = 0;
    const struct run *runs = runs_of(filter->index->runs, sample, &count);
    uint64_t ticks = 0;
    for (const struct run *run = runs; run < runs + count; run++)
        ticks += run->ticks_each * run_overlap(run, peak->first_bucket, peak->end_bucket);
    return ticks;
}

static bool describe_spike(const struct spike_search *search, const struct spike_candidate *candidate,
                           struct spike *spike)
{
    const struct peak *peak = &candidate->peak;
    uint64_t bucket_ticks = search->bucket_ticks;
    *spike = (struct spike){
        .when = {.first_tick = peak->first_bucket * bucket_ticks,
                 .length = (peak->end_bucket - peak->first_bucket) * bucket_ticks},
        .is_open = peak->is_open && peak->end_bucket + 1 >= timeline_buckets(search->profile),
        .is_spread = candidate->series.kind == SERIES_POOL_BUSY,
        .threads = (double)peak->level / (double)bucket_ticks,
        .usual_threads = (double)peak->usual / (double)bucket_ticks,
    };
    struct spike_filter filter = {.index = &search->index, .candidate = candidate};
    struct cause_query query = {.max_causes = 1, .ticks_of = ticks_in_spike, .context = &filter};
    struct causes causes;
    bool ok = causes_find(&causes, search->profile, search->sites, &query);
    if (ok) {
        spike->cause = causes.rows[0];
        spike->ticks = causes.all_ticks;
    }
    causes_clear(&causes);
    return ok;
}

bool spikes_find(struct spikes *spikes, const struct profile *profile, const struct call_sites *sites)
{
    spikes->count = 0;
    size_t buckets = profile->timeline.buckets;
    if (buckets == 0 || profile->times.interval_ns <= 0)
        return true;
    if (profile_is_of_requests(profile)) /* each request would be a spike */
        return true;
    struct run *runs = calloc(3 * buckets, sizeof *runs);
    if (!runs)
        return false;
    struct spike_search search = {
        .profile = profile,
        .sites = sites,
        .bucket_ticks = profile->timeline.bucket_ticks,
        .runs = runs,
        .pool_runs = runs + buckets,
        .scratch = runs + 2 * buckets,
    };
    bool ok = series_index_init(&search.index, profile, sites);
    if (ok)
        search_all_series(&search);
    for (size_t i = 0; ok && i < SPIKES_KEPT && search.best[i].peak.excess_ticks > 0; i++)
        ok = describe_spike(&search, &search.best[i], &spikes->rows[spikes->count++]);
    series_index_clear(&search.index);
    free(runs);
    return ok;
}
