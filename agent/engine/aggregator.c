#include "agent/engine/aggregator.h"

#include "base/minmax.h"
#include "profile/memory_limit.h"

/* Of the span's ticks, those before a tick of the schedule. */
static uint64_t ticks_before(const struct sample_batch *span, uint64_t tick)
{
    uint64_t passed = tick > span->when.first_tick ? tick - span->when.first_tick : 0;
    if (passed >= span->when.length)
        return span->ticks;
    return span->ticks == span->when.length ? passed : span->ticks * passed / span->when.length;
}

static struct profile_labels labels_for(struct aggregator *aggregator, const struct sample_batch *span)
{
    struct profile_labels labels = span->labels;
    struct profile_lock *lock = &labels.lock;
    lock->owner_outside = lock->owner_thread && !(span->owner_matches & aggregator->filter);
    lock->owner_stack = stack_remap_id(&aggregator->cache.stacks, lock->owner_stack);
    if (!aggregator->keeps_threads_apart) {
        labels.thread = NULL;
        lock->owner_thread = lock->owner_stack == STACK_ROOT ? lock->owner_thread : NULL;
    }
    return labels;
}

uint64_t aggregator_start_tick(const struct aggregator *aggregator)
{
    return max_u64(aggregator->first_tick, aggregator->frozen_tick);
}

static uint64_t ticks_to_take(const struct aggregator *aggregator, const struct sample_batch *span)
{
    return ticks_before(span, aggregator->end_tick) - ticks_before(span, aggregator_start_tick(aggregator));
}

void aggregator_count(const struct aggregator *aggregator, const struct sample_batch *span,
                      struct profile_totals *totals)
{
    uint64_t ticks = span->match_state.matches & aggregator->filter ? ticks_to_take(aggregator, span) : 0;
    totals->ticks += ticks;
    if (span->stack == STACK_OVERFLOW)
        totals->overflow_ticks += ticks;
    else if (profile_stack_is_unknown(aggregator->source, span->stack))
        totals->unknown_ticks += ticks;
}

void aggregator_take(void *context, const struct sample_batch *span)
{
    struct aggregator *aggregator = context;
    struct profile *profile = aggregator->profile;
    aggregator->cache.stacks.from = aggregator->source;
    aggregator->cache.stacks.to = profile;
    uint64_t ticks = ticks_to_take(aggregator, span);
    if (ticks > 0 && span->match_state.has_left & aggregator->filter)
        profile_add_away(profile, span->labels.home ? span->labels.home : span->labels.pool,
                         span->match_state.has_returned & aggregator->filter, ticks);
    if (ticks == 0 || !(span->match_state.matches & aggregator->filter))
        return;
    uint64_t first = max_u64(span->when.first_tick, aggregator_start_tick(aggregator));
    uint64_t end = span->when.first_tick + span->when.length;
    end = end < aggregator->end_tick ? end : aggregator->end_tick;
    struct profile_labels labels = labels_for(aggregator, span);
    profile_add_during(profile, &labels, stack_remap_id(&aggregator->cache.stacks, span->stack), ticks,
                       (struct tick_range){first - aggregator->first_tick, end - first});
}

void aggregator_clear_cache(struct aggregator *aggregator)
{
    stack_remap_clear(&aggregator->cache.stacks);
}
