#include "analysis/spikes.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/time_series.h"
#include "base/clock.h"
#include "base/minmax.h"

#define SHORTEST_NS (300 * NS_PER_MS)
#define START_UP_NS NS_PER_S /* of a pool that is born during the profile */

enum {
    SHORTEST_TICKS = 3,
    SMALLEST_PART = 20, /* of the pool's busy threads */
    FEWEST_LOOKS = 3,   /* at weighted threads, in each pass: a slow pass makes any one look last */
};

struct candidate {
    uint32_t track;
    struct rise rise;
};

struct search {
    const struct profile *profile;
    struct tracks tracks;
    uint64_t width;  /* of a bucket, in ticks; so also the level of one thread */
    uint64_t weight; /* the most that a look at a virtual thread stands for */
    struct run *runs, *pool_runs, *scratch;
    struct candidate best[SPIKES_KEPT]; /* the largest first; the unused have no excess */
};

/* Rounds up. */
static uint32_t buckets_in(const struct search *search, int64_t ns, uint64_t least_ticks)
{
    uint64_t ticks = max_u64((uint64_t)(ns / search->profile->times.interval_ns), least_ticks);
    return (uint32_t)((ticks - 1) / search->width + 1);
}

/* One thread that goes from step to step of its work is no news, unless it has to wait for a lock. */
static uint64_t least_excess(const struct search *search, const struct track *track, uint32_t buckets)
{
    uint64_t width = search->width;
    uint64_t least = track->key.lock != NO_ID ? width - width / 5 : width + width / 2;
    if (search->weight > 1 && track_at(&search->tracks, track->size_track)->is_virtual)
        least = FEWEST_LOOKS * search->weight * width;
    return max_u64(max_u64(least, 1),
                   track_at(&search->tracks, track->busy_track)->ticks / buckets / SMALLEST_PART);
}

/* Whether the pool has only grown for good, and its new threads do what the old ones did. */
static bool is_growth(const struct search *search, const struct track *track, const struct rise *rise)
{
    if (!rise->is_open)
        return false;
    const struct track *size_track = track_at(&search->tracks, track->size_track);
    struct series size = {.runs = search->pool_runs,
                          .count = tracks_read(&search->tracks, size_track, search->pool_runs)};
    double before = (double)series_median(&size, 0, rise->first_bucket, search->scratch);
    double then = (double)series_median(&size, rise->first_bucket, rise->end_bucket, search->scratch);
    return then > 1.5 * before && (double)rise->level * before <= 2 * (double)rise->usual * then;
}

static bool is_told_already(const struct search *search, const struct track *track, const struct rise *rise)
{
    for (const struct candidate *kept = search->best; kept < search->best + SPIKES_KEPT; kept++)
        if (kept->rise.first_bucket < rise->end_bucket && rise->first_bucket < kept->rise.end_bucket &&
            track_at(&search->tracks, kept->track)->size_track == track->size_track)
            return true;
    return false;
}

static void keep_if_large(struct search *search, struct candidate candidate)
{
    for (struct candidate *kept = search->best; kept < search->best + SPIKES_KEPT; kept++) {
        if (candidate.rise.excess_ticks > kept->rise.excess_ticks) {
            struct candidate displaced = *kept;
            *kept = candidate;
            candidate = displaced;
        }
    }
}

static void search_track(struct search *search, uint32_t id)
{
    const struct track *track = track_at(&search->tracks, id);
    size_t count = tracks_read(&search->tracks, track, search->runs);
    if (count == 0)
        return;
    uint32_t born = search->runs[0].first_bucket;
    uint32_t life = search->runs[count - 1].first_bucket + search->runs[count - 1].buckets - born;
    struct series series = {
        .runs = search->runs,
        .count = count,
        .one_thread = search->width,
        .least_excess = least_excess(search, track, life),
        .least_buckets = buckets_in(search, SHORTEST_NS, SHORTEST_TICKS),
        .settled = born + (born > 0 ? buckets_in(search, START_UP_NS, SHORTEST_TICKS) : 1),
    };
    struct rise rises[RISES_KEPT];
    size_t found = rises_find(&series, search->scratch, rises);
    for (const struct rise *rise = rises; rise < rises + found; rise++)
        if (rise->excess_ticks > search->best[SPIKES_KEPT - 1].rise.excess_ticks &&
            !(track->key.kind == TRACK_POOL_BUSY && is_told_already(search, track, rise)) &&
            !is_growth(search, track, rise))
            keep_if_large(search, (struct candidate){id, *rise});
}

struct choice {
    const struct tracks *tracks;
    const struct candidate *candidate;
};

static uint64_t ticks_in_candidate(const void *context, const struct sample *sample, size_t place)
{
    const struct choice *choice = context;
    const struct candidate *candidate = choice->candidate;
    uint32_t cause = choice->tracks->members[place].cause_track;
    if (cause != candidate->track && track_at(choice->tracks, cause)->busy_track != candidate->track)
        return 0;
    size_t count = 0;
    const struct run *runs = runs_of(choice->tracks->runs, sample, &count);
    uint64_t ticks = 0;
    for (const struct run *run = runs; run < runs + count; run++)
        ticks += run->ticks_each * run_overlap(run, candidate->rise.first_bucket, candidate->rise.end_bucket);
    return ticks;
}

static bool describe(const struct search *search, const struct call_sites *places,
                     const struct candidate *candidate, struct spike *spike)
{
    const struct rise *rise = &candidate->rise;
    *spike = (struct spike){
        .when = {rise->first_bucket * search->width, (rise->end_bucket - rise->first_bucket) * search->width},
        .is_open = rise->is_open && rise->end_bucket + 1 >= timeline_buckets(search->profile),
        .is_spread = track_at(&search->tracks, candidate->track)->key.kind == TRACK_POOL_BUSY,
        .threads = (double)rise->level / (double)search->width,
        .usual = (double)rise->usual / (double)search->width,
    };
    struct causes causes;
    bool found = causes_find_part(&causes, search->profile, places, ticks_in_candidate,
                                  &(struct choice){&search->tracks, candidate});
    spike->ticks = causes.all_ticks;
    if (found)
        spike->cause = causes.rows[0];
    causes_clear(&causes);
    return found;
}

bool spikes_find(struct spikes *spikes, const struct profile *profile, const struct call_sites *places)
{
    spikes->count = 0;
    size_t buckets = profile->timeline.buckets;
    if (buckets == 0 || profile->times.interval_ns <= 0)
        return true;
    struct run *room = calloc(3 * buckets, sizeof *room);
    if (!room)
        return false;
    struct search search = {profile,
                            .width = profile->timeline.bucket_ticks,
                            .weight = max_u64(profile->sampling.max_weight, 1),
                            .runs = room,
                            .pool_runs = room + buckets,
                            .scratch = room + 2 * buckets};
    bool ok = tracks_find(&search.tracks, profile, places);
    for (uint32_t kind = TRACK_CAUSE; ok && kind >= TRACK_POOL_BUSY; kind--)
        for (uint32_t id = 0; id < search.tracks.rows.count; id++)
            if (track_at(&search.tracks, id)->key.kind == kind)
                search_track(&search, id);
    for (size_t i = 0; ok && i < SPIKES_KEPT && search.best[i].rise.excess_ticks > 0; i++)
        ok = describe(&search, places, &search.best[i], &spikes->rows[spikes->count++]);
    tracks_clear(&search.tracks);
    free(room);
    return ok;
}
