/* The smaller profile is made by merging. A whole copy of the call tree would not fit beside the old one, so
 * the old tree is first pruned in place. */
#include "profile/shrink.h"

#include <stdlib.h>

#include "profile/memory_limit.h"
#include "profile/merge.h"
#include "profile/timeline.h"

/* Which nodes of the tree stay. */
struct pruning {
    struct profile *profile;
    uint32_t *new_ids; /* by old id: 0 if the node goes; otherwise first 1, and later its new id */
    size_t nodes_left; /* that may still be kept */
};

/* How many nodes may stay, so that both profiles and the map between their stacks fit into free_bytes. */
static size_t nodes_that_fit(const struct profile *profile, size_t free_bytes)
{
    size_t nodes = profile->tree.nodes.count;
    size_t needed_bytes = 2 * profile_allocated_bytes(profile) + nodes * sizeof(uint32_t);
    return (size_t)((double)nodes * (double)min_u64(free_bytes, needed_bytes) / (double)needed_bytes);
}

static void keep_if_fits(struct pruning *pruning, uint32_t stack)
{
    size_t added = 0;
    for (uint32_t at = stack; !pruning->new_ids[at]; at = node_at(pruning->profile, at)->parent)
        if (++added > pruning->nodes_left)
            return;
    pruning->nodes_left -= added;
    for (uint32_t at = stack; !pruning->new_ids[at]; at = node_at(pruning->profile, at)->parent)
        pruning->new_ids[at] = 1;
}

static void choose_nodes(struct pruning *pruning)
{
    pruning->new_ids[STACK_ROOT] = pruning->new_ids[STACK_OVERFLOW] = 1;
    struct sample sample;
    for (struct heavy_cursor cursor = {0}; profile_next_heavy_sample(pruning->profile, &cursor, &sample);) {
        keep_if_fits(pruning, sample.stack);
        keep_if_fits(pruning, sample.labels.lock.owner_stack);
    }
}

/* Moves the chosen nodes to the front of their table, and frees the rest of it. The tree can then be read,
 * but not searched. */
static void move_nodes(struct pruning *pruning)
{
    struct profile *profile = pruning->profile;
    uint32_t count = STACK_OVERFLOW + 1;
    pruning->new_ids[STACK_ROOT] = STACK_ROOT;
    for (uint32_t id = count; id < profile->tree.nodes.count; id++) {
        if (!pruning->new_ids[id]) {
            pruning->new_ids[id] = STACK_OVERFLOW;
            continue;
        }
        struct node node = *node_at(profile, id);
        node.parent = pruning->new_ids[node.parent];
        *node_at(profile, count) = node;
        pruning->new_ids[id] = count++;
    }
    table_truncate(&profile->tree.nodes, count);
}

static void rename_stacks(struct profile *profile, const uint32_t *new_ids)
{
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        struct sample_row *row = table_row(&profile->samples, id);
        row->stack = new_ids[row->stack];
    }
    for (int kind = 0; kind < LABEL_KINDS; kind++) {
        for (uint32_t id = 0; id < profile->labels[kind].sets.count; id++) {
            struct label_set *set = table_row(&profile->labels[kind].sets, id);
            set->ids.owner_stack = new_ids[set->ids.owner_stack];
        }
    }
}

/* Afterwards the profile can only be read. False, with the profile unchanged, if memory is short. */
static bool prune(struct profile *profile, size_t free_bytes)
{
    struct pruning pruning = {.profile = profile,
                              .new_ids = calloc(profile->tree.nodes.count, sizeof(uint32_t)),
                              .nodes_left = nodes_that_fit(profile, free_bytes)};
    if (!pruning.new_ids)
        return false;
    choose_nodes(&pruning);
    move_nodes(&pruning);
    rename_stacks(profile, pruning.new_ids);
    free(pruning.new_ids);
    return true;
}

bool profile_shrink(struct profile **profile, size_t limit_bytes, bool is_merged)
{
    struct profile *old = *profile;
    struct profile *smaller = profile_new(limit_bytes - limit_bytes / 4, &(struct error){0});
    struct runs *runs = smaller ? runs_new(old) : NULL;
    /* The last eighth is for the ticks that arrive meanwhile. */
    if (!runs || !prune(old, limit_bytes - limit_bytes / 8)) {
        runs_free(runs);
        profile_free(smaller);
        return false;
    }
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
