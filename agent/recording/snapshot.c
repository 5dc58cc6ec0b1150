/* A small profile is copied, which needs no wait for the samples that are under way. A large one is frozen
 * instead, and a finished one is written as it is. */
#include "agent/recording/snapshot.h"

#include "agent/recording/freeze.h"
#include "agent/recording/limits.h"
#include "agent/recording/metadata.h"
#include "agent/recording/recording.h"
#include "agent/recording/state.h"
#include "agent/recording/throttling.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"
#include "profile/time/window.h"

static bool is_small(const struct recording *recording, const struct profile *profile)
{
    size_t max_bytes = max_u64(recording->budget.share_bytes / 3, SMALL_COPY_BYTES);
    return recording->options.keep_ns || profile_totals(profile).bytes <= max_bytes;
}

/* Copies the current profile and adds the open batches. NULL if the copy would not be small, or if memory is
 * short. */
static struct profile *copy_current(struct recording *recording, struct recording_stats *stats)
{
    struct engine *engine = recording->subscription.engine;
    uint64_t tick = engine_lock(engine);
    struct aggregator copy = *recording->current;
    const struct profile *current = copy.profile;
    copy.end_tick = min_u64(copy.end_tick, tick);
    *stats = recording_read_stats(recording, copy.end_tick);
    stats->profile_bytes = profile_allocated_bytes(current);
    copy.profile = NULL;
    copy.cache = (struct aggregator_cache){0};
    if (is_small(recording, current))
        copy.profile = profile_copy(current, &(struct error){0});
    if (copy.profile)
        engine_snapshot(engine, &copy);
    bool is_copied = copy.profile && is_small(recording, copy.profile);
    if (is_copied && profile_totals(copy.profile).bytes > SMALL_COPY_BYTES)
        recording_divide_share(recording, profile_totals(copy.profile).bytes);
    engine_unlock(engine);
    if (!is_copied) {
        profile_free(copy.profile);
        return NULL;
    }
    recording_set_times(recording, &copy);
    return copy.profile;
}

static struct profile *view_of(struct recording *recording, const struct aggregator *aggregator,
                               struct recording_stats *stats, struct error *err)
{
    recording_set_times(recording, aggregator);
    stats->profile_bytes = profile_allocated_bytes(aggregator->profile);
    return profile_view(aggregator->profile, err);
}

static struct profile *freeze_current(struct recording *recording, struct recording_stats *stats,
                                      struct error *err)
{
    struct aggregator *current = recording->current;
    size_t supplement_bytes = max_u64(recording->budget.share_bytes / 8, 2 * MIN_PROFILE_BYTES);
    if (!freeze_profile(recording->subscription.engine, current, supplement_bytes, err))
        return NULL;
    engine_lock(recording->subscription.engine);
    *stats = recording_read_stats(recording, current->frozen_tick);
    /* When the profile is thawed, the supplement and its copy in the profile must both fit. So the supplement
     * gets half of what is left. */
    size_t share_bytes = recording->budget.share_bytes;
    size_t left_bytes = share_bytes - min_u64(profile_totals(current->frozen).bytes, share_bytes);
    profile_set_limit(current->profile, max_u64(left_bytes / 2, supplement_bytes));
    engine_unlock(recording->subscription.engine);
    struct aggregator frozen = {
        .profile = current->frozen, .first_tick = current->first_tick, .end_tick = current->frozen_tick};
    return view_of(recording, &frozen, stats, err);
}

static struct profile *take_current(struct recording *recording, struct recording_stats *stats,
                                    struct error *err)
{
    if (recording_is_finished(recording)) {
        *stats = recording->final_stats;
        return view_of(recording, recording->current, stats, err);
    }
    struct profile *copy = copy_current(recording, stats);
    return copy ? copy : freeze_current(recording, stats, err);
}

static struct profile *take_totals(struct recording *recording, struct recording_stats *stats,
                                   struct error *err)
{
    struct profile *result = profile_new(MIN_PROFILE_BYTES, err);
    if (!result)
        return NULL;
    struct engine *engine = recording->subscription.engine;
    uint64_t tick = engine ? engine_lock(engine) : recording->end_tick;
    struct aggregator so_far = *recording->current;
    so_far.end_tick = min_u64(so_far.end_tick, tick);
    *stats = recording_read_stats(recording, so_far.end_tick);
    stats->profile_bytes = profile_allocated_bytes(so_far.profile);
    struct profile_totals totals = profile_totals(so_far.profile);
    if (engine) {
        engine_count_open_batches(engine, &so_far, &totals);
        engine_unlock(engine);
    }
    profile_add_totals(result, &totals);
    so_far.profile = result;
    recording_set_times(recording, &so_far);
    chunk_ring_add_totals(&recording->ring, result);
    return result;
}

static struct profile *take_last(struct recording *recording, int64_t last_ns, struct recording_stats *stats,
                                 struct error *err)
{
    struct profile *latest = take_current(recording, stats, err);
    if (!latest || last_ns <= 0)
        return latest;
    uint64_t ticks = recording_ticks_in(recording, last_ns);
    if (recording->ring.count == 0) {
        if (profile_keep_last(latest, ticks, err))
            return latest;
        profile_free(latest);
        return NULL;
    }
    /* The limit is generous because the result must lose nothing. It holds no more than its sources, which
     * are within memlimit. */
    size_t limit_bytes = 2 * max_u64(recording->options.memlimit_bytes, CHUNKS_IN_MEMORY * MIN_PROFILE_BYTES);
    struct profile *result = chunk_ring_last(&recording->ring, latest, ticks, limit_bytes, err);
    profile_free(latest);
    return result;
}

struct profile *recording_snapshot(struct recording *recording, int64_t last_ns,
                                   struct recording_stats *stats, struct error *err)
{
    int64_t keep_ns = recording->options.keep_ns;
    if (keep_ns && (last_ns == WHOLE_RECORDING || last_ns > keep_ns))
        last_ns = keep_ns;
    if (!recording_is_finished(recording))
        thaw_profile(recording->subscription.engine, recording->current);
    recording_read_throttling(recording);
    struct profile *snapshot = last_ns == TOTALS_ONLY ? take_totals(recording, stats, err)
                                                      : take_last(recording, last_ns, stats, err);
    if (snapshot && recording_add_metadata(recording, snapshot, stats, err))
        return snapshot;
    profile_free(snapshot);
    return NULL;
}
