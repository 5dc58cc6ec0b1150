/* Counts a set's threads, for the status and for the warning that a filter matches nothing. */
#include "filter/thread_set_internal.h"

void thread_set_count_virtual(struct thread_set *set, const struct virtual_thread_counts *counts)
{
    pthread_mutex_lock(&set->members_lock);
    struct pool_counts *earlier = set->virtual_counts.pools;
    set->virtual_counts = *counts;
    for (int slot = 0; slot < MAX_FILTERS; slot++)
        set->counts[slot].ever_matched |= counts->matching[slot] > 0;
    pthread_mutex_unlock(&set->members_lock);
    pool_counts_free(earlier);
}

struct thread_counts thread_set_counts(struct thread_set *set, int slot)
{
    pthread_mutex_lock(&set->members_lock);
    struct thread_counts counts = set->counts[slot];
    counts.platform = HASH_COUNT(set->members);
    counts.total = counts.platform + set->virtual_counts.total;
    counts.matching += set->virtual_counts.matching[slot];
    pthread_mutex_unlock(&set->members_lock);
    return counts;
}

bool thread_set_has_unmatched(struct thread_set *set)
{
    bool found = false;
    pthread_mutex_lock(&set->members_lock);
    for (int slot = 0; slot < MAX_FILTERS; slot++)
        found = found || (set->filters[slot] && !set->counts[slot].ever_matched);
    pthread_mutex_unlock(&set->members_lock);
    return found;
}

void thread_set_print_pools(struct thread_set *set, FILE *out)
{
    struct pool_counts *pools = NULL;
    uintptr_t *ids = thread_set_list_ids(set);
    for (size_t i = 0; ids && ids[i]; i++) { /* outside the lock, since group is a regex */
        char *name = thread_set_name_of(set, ids[i], 0, &(filter_bits){0});
        if (name)
            pool_counts_add(&pools, pool_namer_name(set->namer, name), 1);
        free(name);
    }
    free(ids);
    pthread_mutex_lock(&set->members_lock);
    pool_counts_add_all(&pools, set->virtual_counts.pools);
    pthread_mutex_unlock(&set->members_lock);
    pool_counts_print(&pools, out);
    pool_counts_free(pools);
}
