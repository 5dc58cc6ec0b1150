#include "profile/wait/hop.h"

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
