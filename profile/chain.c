#include "profile/chain.h"

#include "profile/model.h"

const char *hop_kind_name(enum hop_kind kind)
{
    static const char *const names[HOP_KINDS] = {"lock", "task", "thread", "queued", "connection", "reader"};
    return names[kind];
}

bool hop_to_ids(const struct hop *hop, struct string_table *texts, struct mem_budget budget,
                struct hop_ids *ids)
{
    const struct profile_lock *target = &hop->target;
    *ids = (struct hop_ids){
        .kind = hop->kind,
        .end = hop->end,
        .total = hop->total,
        .is_inferred = hop->is_inferred,
        .is_outside = target->owner_outside,
        .state = target->owner_state,
        .stack = target->owner_stack,
    };
    const char *values[HOP_TEXTS] = {[HOP_TYPE] = target->type,
                                     [HOP_POOL] = target->owner_pool,
                                     [HOP_THREAD_NAME] = target->owner_thread,
                                     [HOP_PEER] = target->owner_peer,
                                     [HOP_TAKEN_IN] = target->taken_in};
    for (enum hop_text text = 0; text < HOP_TEXTS; text++) {
        ids->texts[text] = label_text_intern(texts, values[text], budget);
        if (ids->texts[text] == NO_ID)
            return false;
    }
    return true;
}

static const char *text_of_value(const struct string_table *texts, uint32_t value)
{
    return value ? strings_text(texts, value - 1) : NULL;
}

struct hop hop_from_ids(const struct hop_ids *ids, const struct string_table *texts)
{
    return (struct hop){
        .kind = (enum hop_kind)ids->kind,
        .end = (enum chain_end)ids->end,
        .total = ids->total,
        .is_inferred = ids->is_inferred,
        .target = {.type = text_of_value(texts, ids->texts[HOP_TYPE]),
                   .owner_pool = text_of_value(texts, ids->texts[HOP_POOL]),
                   .owner_thread = text_of_value(texts, ids->texts[HOP_THREAD_NAME]),
                   .owner_peer = text_of_value(texts, ids->texts[HOP_PEER]),
                   .taken_in = text_of_value(texts, ids->texts[HOP_TAKEN_IN]),
                   .owner_outside = ids->is_outside,
                   .owner_state = (enum thread_state)ids->state,
                   .owner_stack = ids->stack},
    };
}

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
