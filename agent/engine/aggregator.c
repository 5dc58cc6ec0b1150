#include "agent/engine/aggregator.h"

#include "base/minmax.h"
#include "profile/memory_limit.h"

/* Of the span's ticks, those before a tick of the schedule. */
static uint64_t ticks_before(const struct span *span, uint64_t tick)
{
    uint64_t passed = tick > span->when.first_tick ? tick - span->when.first_tick : 0;
    if (passed >= span->when.length)
        return span->ticks;
    return span->ticks == span->when.length ? passed : span->ticks * passed / span->when.length;
}

static struct profile_labels labels_for(struct ledger *ledger, const struct span *span)
{
    struct profile_labels labels = span->labels;
    struct profile_lock *lock = &labels.lock;
    lock->owner_outside = lock->owner_thread && !(span->owner_matches & ledger->filter);
    lock->owner_stack = graft_stack(&ledger->graft, lock->owner_stack);
    if (!ledger->keeps_threads_apart) {
        labels.thread = NULL;
        lock->owner_thread = lock->owner_stack == STACK_ROOT ? lock->owner_thread : NULL;
    }
    return labels;
}

uint64_t ledger_start_tick(const struct ledger *ledger)
{
    return larger(ledger->first_tick, ledger->frozen_tick);
}

static uint64_t ticks_to_take(const struct ledger *ledger, const struct span *span)
{
    return ticks_before(span, ledger->end_tick) - ticks_before(span, ledger_start_tick(ledger));
}

void ledger_count(const struct ledger *ledger, const struct span *span, struct profile_totals *totals)
{
    uint64_t ticks = span->standing.matches & ledger->filter ? ticks_to_take(ledger, span) : 0;
    totals->ticks += ticks;
    if (span->stack == STACK_OVERFLOW)
        totals->overflow_ticks += ticks;
    else if (profile_stack_is_unknown(ledger->graft.from, span->stack))
        totals->unknown_ticks += ticks;
}

void ledger_take(void *context, const struct span *span)
{
    struct ledger *ledger = context;
    struct profile *profile = ledger->graft.to;
    uint64_t ticks = ticks_to_take(ledger, span);
    if (ticks > 0 && span->standing.has_left & ledger->filter)
        profile_add_away(profile, span->labels.home ? span->labels.home : span->labels.pool,
                         span->standing.has_returned & ledger->filter, ticks);
    if (ticks == 0 || !(span->standing.matches & ledger->filter))
        return;
    uint64_t first = larger(span->when.first_tick, ledger_start_tick(ledger));
    uint64_t end = span->when.first_tick + span->when.length;
    end = end < ledger->end_tick ? end : ledger->end_tick;
    struct profile_labels labels = labels_for(ledger, span);
    profile_add_during(profile, &labels, graft_stack(&ledger->graft, span->stack), ticks,
                       (struct stretch){first - ledger->first_tick, end - first});
}
