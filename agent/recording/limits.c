#include "agent/recording/limits.h"

#include "base/minmax.h"
#include "profile/memory_limit.h"

/* With keep, the share is divided equally between this many profiles: the chunks, the current period, and
 * with loop one more chunk, which the periods are filling. The stacks of each leave an eighth of its part
 * free, and the copy of the current period that a dump makes fits into that space. */
static size_t chunk_count(const struct options *options)
{
    return options->loop_ns ? CHUNKS_IN_MEMORY : CHUNKS_KEPT + 1;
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

void recording_divide_share(struct recording *recording, size_t other_bytes)
{
    const struct options *options = &recording->options;
    if (options->keep_ns) {
        size_t chunks = chunk_count(options);
        set_limit(recording->current, recording->budget.share_bytes / chunks);
        set_limit(recording->next, recording->budget.share_bytes / chunks);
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
        .has_native_frames = recording->options.native,
        .growth_bytes = engine_growth_bytes(recording->subscription.engine),
    };
    if (recording->next) {
        needs.allocated_bytes += profile_allocated_bytes(recording->next->profile);
        needs.committed_bytes = max_u64(needs.committed_bytes, CHUNKS_IN_MEMORY * MIN_PROFILE_BYTES);
    }
    memory_budget_update(&recording->budget, &needs);
    recording_divide_share(recording, 0);
}
