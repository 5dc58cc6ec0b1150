#include "agent/engine/aggregator.h"

#include "agent/sample/lock_info.h"
#include "base/minmax.h"

/* How many of the batch's ticks fall before `tick`. Weighted ticks are spread evenly over the batch. */
static uint64_t ticks_before(const struct sample_batch *batch, uint64_t tick)
{
    uint64_t passed = tick > batch->when.first_tick ? tick - batch->when.first_tick : 0;
    if (passed >= batch->when.length)
        return batch->ticks;
    if (batch->ticks == batch->when.length)
        return passed;
    return batch->ticks * passed / batch->when.length;
}

static uint64_t ticks_in_window(const struct aggregator *aggregator, const struct sample_batch *batch)
{
    return ticks_before(batch, aggregator->end_tick) - ticks_before(batch, aggregator_start_tick(aggregator));
}

uint32_t aggregator_stack_of(struct aggregator *aggregator, uint32_t stack)
{
    struct stack_remap *remap = &aggregator->cache.stacks;
    if (!remap->to)
        *remap = (struct stack_remap){.from = aggregator->stacks, .to = profile_tree(aggregator->profile)};
    return stack_remap_id(remap, stack);
}

/* The batch's labels as this recording keeps them. */
static struct label_ids choose_labels(struct aggregator *aggregator, const struct sample_batch *batch)
{
    struct label_ids labels = batch->labels;
    labels.owner_stack = aggregator_stack_of(aggregator, labels.owner_stack);
    labels.values[LABEL_OWNER_OUTSIDE] =
        labels.values[LABEL_OWNER_THREAD] != NO_TEXT && !(batch->owner_matches & aggregator->filter);
    if (!aggregator->keeps_threads_apart) {
        labels.values[LABEL_THREAD] = NO_TEXT;
        if (labels.owner_stack != STACK_ROOT) /* without a stack, only the name identifies the owner */
            labels.values[LABEL_OWNER_THREAD] = NO_TEXT;
    }
    return labels;
}

/* Adds the chain to the profile, with the choices that choose_labels makes for a lock's owner. */
static uint32_t chain_in_profile(struct aggregator *aggregator, const struct lock_chain *chain)
{
    uint32_t id = NO_CHAIN;
    for (size_t i = 0; chain && i < chain->count; i++) {
        const struct lock_info *info = chain->hops[i];
        struct hop_ids hop = info->labels;
        hop.previous = id;
        hop.end = i + 1 == chain->count ? chain->end : CHAIN_END_NONE;
        hop.stack = aggregator_stack_of(aggregator, hop.stack);
        hop.is_outside = hop.texts[HOP_THREAD_NAME] != NO_TEXT && !(info->owner_matches & aggregator->filter);
        if (!lock_info_has_thread(info) || (!aggregator->keeps_threads_apart && hop.stack != STACK_ROOT))
            hop.texts[HOP_THREAD_NAME] = NO_TEXT;
        id = label_remap_hop(&aggregator->cache.labels, &hop);
        if (id == NO_CHAIN)
            break;
    }
    return id;
}

struct label_ids aggregator_labels_of(struct aggregator *aggregator, const struct sample_batch *batch)
{
    aggregator->cache.labels.from = &aggregator->texts->strings;
    aggregator->cache.labels.to = aggregator->profile;
    struct label_ids labels = choose_labels(aggregator, batch);
    labels.chain = chain_in_profile(aggregator, batch->chain);
    return labels;
}

/* Counts the ticks of a thread that a rename has taken out of the filter. */
static void add_filtered_out(struct aggregator *aggregator, const struct sample_batch *batch, uint64_t ticks)
{
    uint32_t pool = batch->labels.values[LABEL_HOME];
    if (pool == NO_TEXT)
        pool = batch->labels.values[LABEL_POOL];
    profile_add_filtered_out(aggregator->profile, label_texts_get(aggregator->texts, pool),
                             batch->match_state.has_returned & aggregator->filter, ticks);
}

void aggregator_add_batch(struct aggregator *aggregator, const struct sample_batch *batch)
{
    uint64_t ticks = ticks_in_window(aggregator, batch);
    if (ticks == 0)
        return;
    if (batch->match_state.has_left & aggregator->filter)
        add_filtered_out(aggregator, batch, ticks);
    if (!(batch->match_state.matches & aggregator->filter))
        return;
    uint64_t first = max_u64(batch->when.first_tick, aggregator_start_tick(aggregator));
    uint64_t end = min_u64(batch->when.first_tick + batch->when.length, aggregator->end_tick);
    struct tick_range when = {.first_tick = first - aggregator->first_tick, .length = end - first};
    struct label_ids labels = aggregator_labels_of(aggregator, batch);
    label_remap_add(&aggregator->cache.labels, &labels, aggregator_stack_of(aggregator, batch->stack), ticks,
                    when);
}

void aggregator_set_home(struct aggregator *aggregator, uint32_t pool, uint32_t home)
{
    profile_set_home(aggregator->profile, label_texts_get(aggregator->texts, pool),
                     label_texts_get(aggregator->texts, home));
}

void aggregator_add_cpu(struct aggregator *aggregator, uint64_t tick, filter_bits matches, uint32_t pool,
                        const struct jvm_cpu_times *added)
{
    if (matches & aggregator->filter && tick >= aggregator_start_tick(aggregator) &&
        tick < aggregator->end_tick)
        profile_add_cpu(aggregator->profile, label_texts_get(aggregator->texts, pool), added->ran_ns,
                        added->queued_ns);
}

void aggregator_add_figure(struct aggregator *aggregator, const struct figure_key *key, struct figure figure,
                           struct tick_range when)
{
    uint64_t start = aggregator_start_tick(aggregator);
    struct figure_entry entry = {*key, when, figure};
    if (start >= aggregator->end_tick ||
        !figure_entry_clip(&entry, (struct tick_range){start, aggregator->end_tick - start}))
        return;
    entry.when.first_tick += start - aggregator->first_tick;
    profile_add_figure(aggregator->profile, key, entry.figure, entry.when);
}

void aggregator_add_hang(struct aggregator *aggregator, const struct hang *hang)
{
    struct hang part = *hang;
    if (!hang_clip(&part, (int64_t)aggregator->first_tick, (int64_t)min_u64(aggregator->end_tick, INT64_MAX)))
        return;
    /* A recording's threads may have been sampled only from about its first tick on. */
    if (part.first_tick >= -1 && part.first_tick <= 1) {
        part.first_tick = 0;
        part.may_be_older = true;
    }
    struct hang_row rows[MAX_HANG_ROWS];
    for (uint32_t i = 0; i < hang->row_count; i++) {
        rows[i] = hang->rows[i];
        rows[i].stack = aggregator_stack_of(aggregator, rows[i].stack);
    }
    part.rows = rows;
    profile_add_hang(aggregator->profile, &part);
}

void aggregator_count_batch(const struct aggregator *aggregator, const struct sample_batch *batch,
                            struct profile_totals *totals)
{
    if (!(batch->match_state.matches & aggregator->filter))
        return;
    uint64_t ticks = ticks_in_window(aggregator, batch);
    totals->ticks += ticks;
    if (batch->stack == STACK_OVERFLOW)
        totals->overflow_ticks += ticks;
    else if (call_tree_is_unknown(aggregator->stacks, batch->stack))
        totals->unknown_ticks += ticks;
}

void aggregator_clear_cache(struct aggregator *aggregator)
{
    stack_remap_clear(&aggregator->cache.stacks);
    aggregator->cache = (struct aggregator_cache){0};
}
