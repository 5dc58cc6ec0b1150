/* The smaller profile is made by merging. A whole copy of the call tree would not fit beside the old one, so
 * the old tree is first pruned in place. Pruning allocates nothing, since the new threads may have taken all
 * free memory already. It keeps each node's new id in the node's depth, which merging does not read. */
#include "profile/shrink.h"

#include "profile/memory_limit.h"
#include "profile/merge.h"
#include "profile/time/timeline.h"
#include "profile/wait/chain.h"

/* How many nodes may stay, so that both profiles and the map between their stacks fit into free_bytes. */
static size_t nodes_that_fit(const struct profile *profile, size_t free_bytes)
{
    size_t nodes = profile->tree.nodes.count;
    size_t needed_bytes = 2 * profile_allocated_bytes(profile) + nodes * sizeof(uint32_t);
    return (size_t)((double)nodes * (double)min_u64(free_bytes, needed_bytes) / (double)needed_bytes);
}

enum { DROPPED = 0, KEPT = 1, ID_MASK = (1 << 30) - 1 };

static bool is_kept(const struct profile *profile, uint32_t stack)
{
    return stack <= STACK_OVERFLOW || node_at(profile, stack)->depth != DROPPED;
}

static void keep_if_fits(struct profile *profile, uint32_t stack, size_t *nodes_left)
{
    size_t added = 0;
    for (uint32_t at = stack; !is_kept(profile, at); at = node_at(profile, at)->parent)
        if (++added > *nodes_left)
            return;
    *nodes_left -= added;
    for (uint32_t at = stack; !is_kept(profile, at); at = node_at(profile, at)->parent)
        node_at(profile, at)->depth = KEPT;
}

/* There are few hangs, so their stacks are kept whatever they take. */
static void keep_hang_stack(void *profile, uint32_t *stack) // NOLINT(readability-non-const-parameter)
{
    keep_if_fits(profile, *stack, &(size_t){SIZE_MAX});
}

/* Keeps the nodes of the heaviest stacks, and numbers them. Returns how many there are. */
static uint32_t choose_nodes(struct profile *profile, size_t max_nodes)
{
    for (uint32_t id = 0; id < profile->tree.nodes.count; id++)
        node_at(profile, id)->depth = DROPPED;
    hang_list_visit_stacks(&profile->hangs, keep_hang_stack, profile);
    struct sample sample;
    for (struct heavy_cursor cursor = {0}; profile_next_heavy_sample(profile, &cursor, &sample);) {
        keep_if_fits(profile, sample.stack, &max_nodes);
        keep_if_fits(profile, sample.labels.lock.owner_stack, &max_nodes);
        for (uint32_t at = sample.labels.chain; at != NO_CHAIN; at = chain_last_hop(profile, at)->previous)
            keep_if_fits(profile, chain_last_hop(profile, at)->stack, &max_nodes);
    }
    uint32_t count = 0;
    for (uint32_t id = 0; id < profile->tree.nodes.count; id++)
        if (is_kept(profile, id))
            node_at(profile, id)->depth = count++ & ID_MASK;
    return count;
}

static void renumber(const struct profile *profile, uint32_t *stack)
{
    *stack = is_kept(profile, *stack) ? node_at(profile, *stack)->depth : STACK_OVERFLOW;
}

static void renumber_visited_stack(void *profile, uint32_t *stack)
{
    renumber(profile, stack);
}

/* Afterwards the profile can only be merged into another one, or freed. */
static void prune(struct profile *profile, size_t free_bytes)
{
    uint32_t count = choose_nodes(profile, nodes_that_fit(profile, free_bytes));
    hang_list_visit_stacks(&profile->hangs, renumber_visited_stack, profile);
    for (int list = 0; list < REQUEST_LISTS; list++)
        request_store_visit_stacks(&profile->requests[list], renumber_visited_stack, profile);
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        struct sample_row *row = table_row(&profile->samples, id);
        renumber(profile, &row->stack);
    }
    for (int kind = 0; kind < LABEL_KINDS; kind++) {
        for (uint32_t id = 0; id < profile->labels[kind].sets.count; id++) {
            struct label_set *set = table_row(&profile->labels[kind].sets, id);
            renumber(profile, &set->ids.owner_stack);
        }
    }
    for (uint32_t chain = 1; chain <= profile->hops.count; chain++)
        renumber(profile, &chain_last_hop(profile, chain)->stack);
    for (uint32_t id = STACK_OVERFLOW; id < profile->tree.nodes.count; id++)
        renumber(profile, &node_at(profile, id)->parent);
    for (uint32_t id = STACK_OVERFLOW; id < profile->tree.nodes.count; id++)
        if (is_kept(profile, id))
            *node_at(profile, node_at(profile, id)->depth) = *node_at(profile, id);
    table_truncate(&profile->tree.nodes, count);
}

bool profile_shrink(struct profile **profile, size_t limit_bytes, bool is_merged)
{
    struct profile *old = *profile;
    struct profile *smaller = profile_new(limit_bytes - limit_bytes / 4, &(struct error){0});
    struct runs *runs = smaller ? runs_new(old) : NULL;
    if (!runs) {
        profile_free(smaller);
        return false;
    }
    prune(old, limit_bytes - limit_bytes / 8); /* the last eighth is for the ticks that arrive meanwhile */
    profile_reserve_for_writing(smaller, is_merged);
    profile_begin_timeline(smaller, old->timeline.bucket_ticks);
    profile_merge_runs(smaller, old, runs, &(struct merge){.heaviest_first = true});
    profile_copy_homes(smaller, old);
    profile_set_times(smaller, &old->times);
    profile_set_limit(smaller, limit_bytes);
    smaller->earlier_ooms = old->earlier_ooms;
    runs_free(runs);
    profile_free(old);
    *profile = smaller;
    return true;
}
