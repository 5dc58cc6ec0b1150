#include "profile/merger.h"

#include "profile/model.h"
#include "profile/wait/chain.h"

/* The id in `to` of a chain of `from`. */
static uint32_t copy_chain(struct merger *merger, uint32_t id)
{
    struct chain chain;
    chain_read(merger->from, id, &chain);
    for (struct hop *hop = chain.hops; hop < chain.hops + chain.count; hop++) {
        hop->target.owner_stack = stack_remap_id(&merger->remap, hop->target.owner_stack);
        if (merger->merge->change_hop)
            merger->merge->change_hop(merger->merge->context, hop);
    }
    return chain_add(merger->to, &chain);
}

void merger_copy_stacks(struct merger *merger, struct sample *sample)
{
    sample->labels.lock.owner_stack = stack_remap_id(&merger->remap, sample->labels.lock.owner_stack);
    sample->labels.chain = copy_chain(merger, sample->labels.chain);
    sample->stack = stack_remap_id(&merger->remap, sample->stack);
}

int64_t merged_tick(int64_t tick, const struct merge *merge)
{
    const int64_t limit = INT64_C(1) << 60;
    int64_t scaled = 0;
    if (__builtin_mul_overflow(tick, max_u64(merge->scale, 1), &scaled) || scaled > limit || scaled < -limit)
        return tick < 0 ? -limit : limit;
    return scaled + (int64_t)merge->offset;
}
