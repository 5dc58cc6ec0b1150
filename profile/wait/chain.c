#include "profile/wait/chain.h"

#include "profile/model.h"

uint32_t chain_append(struct profile *profile, uint32_t previous, const struct hop *hop)
{
    struct hop_ids ids;
    if (!hop_to_ids(hop, &profile->labels[LABELS_DETAILED].names, budget_for_owners(profile), &ids))
        return NO_CHAIN;
    ids.previous = previous;
    uint32_t row = table_intern(&profile->hops, &ids, budget_for_owners(profile));
    return row == NO_ID ? NO_CHAIN : row + 1;
}

uint32_t chain_add(struct profile *profile, const struct chain *chain)
{
    uint32_t id = NO_CHAIN;
    for (size_t i = 0; i < chain->count; i++) {
        id = chain_append(profile, id, &chain->hops[i]);
        if (id == NO_CHAIN)
            break;
    }
    return id;
}

struct hop_ids *chain_last_hop(const struct profile *profile, uint32_t chain)
{
    return table_row(&profile->hops, chain - 1);
}

void chain_read(const struct profile *profile, uint32_t id, struct chain *chain)
{
    chain->count = 0;
    for (uint32_t at = id; at != NO_CHAIN; at = chain_last_hop(profile, at)->previous)
        chain->count++;
    for (size_t i = chain->count; i-- > 0; id = chain_last_hop(profile, id)->previous) {
        struct hop *hop = &chain->hops[i];
        *hop = hop_from_ids(chain_last_hop(profile, id), &profile->labels[LABELS_DETAILED].names);
        if (profile->joins)
            hop->target.owner_pool = pool_joined_name(profile->joins, profile, hop->target.owner_pool);
    }
}

void chain_of(const struct profile *profile, const struct profile_labels *labels, struct chain *chain)
{
    chain_read(profile, labels->chain, chain);
    if (chain->count == 0 && labels->lock.owner_pool)
        chain->hops[chain->count++] = (struct hop){.kind = HOP_LOCK, .target = labels->lock};
}
