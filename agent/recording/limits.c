#include "agent/recording/limits.h"

#include "agent/recording/freeze.h"
#include "agent/recording/metadata.h"
#include "agent/sample/sampler_lock.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"
#include "profile/shrink.h"

/* With keep, the share is divided equally between this many profiles: the chunks, the current period, and
 * with loop one more chunk, which the periods are filling. The stacks of each leave an eighth of its part
 * free, and the copy of the current period that a dump makes fits into that space. The two windows
 * of triggers share one more part. */
static size_t chunk_count(const struct options *options)
{
    size_t chunks = options->loop_ns ? CHUNKS_IN_MEMORY : CHUNKS_KEPT + 1;
    return options->trigger_count > 0 ? chunks + 1 : chunks;
}

static void set_limit(struct aggregator *aggregator, size_t limit_bytes)
{
    struct profile *profile = aggregator->profile;
    size_t before_bytes = profile_limit(profile);
    profile_set_limit(profile, max_u64(limit_bytes, MIN_PROFILE_BYTES));
    /* The cache remembers which stacks did not fit, so clear it if they may fit now. */
    if (profile_limit(profile) > before_bytes + before_bytes / 16 &&
        profile_totals(profile).overflow_ticks > 0)
        aggregator_clear_cache(aggregator);
}

/* What is left of the share beside a profile of other_bytes. The stacks of any profile leave an eighth of its
 * limit free, so at least that much is left. */
static size_t share_beside(const struct recording *recording, size_t other_bytes)
{
    size_t share_bytes = recording->budget.share_bytes;
    return max_u64(share_bytes - min_u64(other_bytes, share_bytes), share_bytes / 8);
}

void recording_limit_windows(struct recording *recording)
{
    if (!recording->window)
        return;
    size_t limit_bytes = recording->budget.share_bytes / chunk_count(&recording->options) / 2;
    set_limit(recording->window, limit_bytes);
    set_limit(recording->next_window, limit_bytes);
}

void recording_divide_share(struct recording *recording, size_t other_bytes)
{
    const struct options *options = &recording->options;
    if (options->keep_ns) {
        size_t chunks = chunk_count(options);
        set_limit(recording->current, recording->budget.share_bytes / chunks);
        set_limit(recording->next, recording->budget.share_bytes / chunks);
        recording_limit_windows(recording);
        return;
    }
    set_limit(recording->current, share_beside(recording, other_bytes));
    size_t current_bytes = profile_totals(recording->current->profile).bytes;
    if (recording->next)
        set_limit(recording->next, share_beside(recording, other_bytes + current_bytes));
}

/* An estimate of what a stack or two of each thread takes. Most of it is the reserve for writing. */
static size_t useful_bytes(const struct recording *recording)
{
    const struct options *options = &recording->options;
    struct engine_size size = engine_size(recording->subscription.engine);
    size_t thread_bytes = options->threads ? 2048 : 512;
    size_t bytes = size.threads * thread_bytes + 3 * size.stack_bytes;
    return options->keep_ns ? bytes * chunk_count(options) : bytes;
}

void recording_update_limits(struct recording *recording)
{
    const struct profile *current = recording->current->profile;
    struct memory_needs needs = {
        .allocated_bytes = profile_allocated_bytes(current) + chunk_ring_allocated_bytes(&recording->ring),
        .committed_bytes = profile_totals(current).bytes,
        .useful_bytes = useful_bytes(recording),
        .threads = engine_size(recording->subscription.engine).threads,
        .platform_threads = recording_count_threads(recording).platform,
        .has_native_frames = recording->options.native,
        .growth_bytes = engine_growth_bytes(recording->subscription.engine),
    };
    for (size_t i = 0; i < recording->ring.count; i++)
        needs.committed_bytes += profile_totals(recording->ring.chunks[i]).bytes;
    if (recording->next) {
        needs.allocated_bytes += profile_allocated_bytes(recording->next->profile);
        needs.committed_bytes = max_u64(needs.committed_bytes, CHUNKS_IN_MEMORY * MIN_PROFILE_BYTES);
    }
    if (recording->window)
        needs.allocated_bytes += profile_allocated_bytes(recording->window->profile) +
                                 profile_allocated_bytes(recording->next_window->profile);
    memory_budget_update(&recording->budget, &needs);
    recording_divide_share(recording, 0);
}

/* Lowers the profile's limit towards its part of the share, and returns whether it holds too much for that.
 */
static bool must_shrink(struct profile *profile, size_t part_bytes, size_t max_bytes)
{
    if (profile_limit(profile) > part_bytes)
        profile_set_limit(profile, part_bytes);
    return profile_limit(profile) > max_bytes;
}

static bool shrink_current(struct recording *recording, size_t part_bytes)
{
    struct engine *engine = recording->subscription.engine;
    struct aggregator *current = recording->current;
    size_t supplement_bytes = max_u64(part_bytes / 8, MIN_PROFILE_BYTES);
    if (!freeze_profile(engine, current, supplement_bytes, &(struct error){0}))
        return false;
    struct aggregator past = {
        .profile = current->frozen, .first_tick = current->first_tick, .end_tick = current->frozen_tick};
    recording_set_times(recording, &past);
    bool has_shrunk = profile_shrink(&current->frozen, part_bytes, recording->options.keep_ns != 0);
    thaw_profile(engine, current);
    return has_shrunk;
}

/* If memory is short, a profile stays as it is, and the next call tries again. */
bool recording_give_memory_back(struct recording *recording)
{
    if (recording->budget.is_raised)
        return false;
    size_t parts = recording->options.keep_ns ? chunk_count(&recording->options) : 1;
    size_t part_bytes = recording->budget.share_bytes / parts;
    size_t max_bytes = recording->budget.max_share_bytes / parts;
    sampler_lock_acquire();
    bool is_too_large = must_shrink(recording->current->profile, part_bytes, max_bytes);
    sampler_lock_release();
    bool has_shrunk = false;
    if (is_too_large)
        has_shrunk = shrink_current(recording, part_bytes);
    for (size_t i = 0; i < recording->ring.count; i++)
        if (must_shrink(recording->ring.chunks[i], part_bytes, max_bytes))
            has_shrunk |= profile_shrink(&recording->ring.chunks[i], part_bytes, true);
    return has_shrunk;
}

void recording_add_open_batches_in_time(struct recording *recording)
{
    struct aggregator *current = recording->current;
    sampler_lock_acquire();
    size_t limit_bytes = profile_limit(current->profile);
    size_t quarters = min_u64(4 * profile_totals(current->profile).bytes / limit_bytes, 3);
    sampler_lock_release();
    bool is_due = quarters > recording->full_quarters;
    recording->full_quarters = quarters;
    /* Freezing completes the profile up to now. A raised limit leaves too little for the supplement. */
    struct engine *engine = recording->subscription.engine;
    if (is_due && !recording->budget.is_raised) {
        size_t supplement_bytes = max_u64(limit_bytes / 8, MIN_PROFILE_BYTES);
        if (freeze_profile(engine, current, supplement_bytes, &(struct error){0}))
            thaw_profile(engine, current);
    }
}
