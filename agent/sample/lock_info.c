#include "agent/sample/lock_info.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

struct lock_info *lock_info_new(const struct hop_ids *labels)
{
    struct lock_info *info = oom_check(malloc(sizeof *info));
    if (info)
        *info = (struct lock_info){.references = 1, .labels = *labels};
    return info;
}

struct lock_info *lock_info_retain(struct lock_info *info)
{
    if (info)
        info->references++;
    return info;
}

void lock_info_release(struct lock_info *info)
{
    if (info && --info->references == 0)
        free(info);
}

bool lock_info_has_labels(const struct lock_info *info, const struct hop_ids *labels)
{
    return info && memcmp(&info->labels, labels, sizeof *labels) == 0;
}

bool lock_info_has_thread(const struct lock_info *info)
{
    return info && info->labels.texts[HOP_THREAD_NAME] != NO_TEXT && info->labels.kind != HOP_QUEUED;
}

void lock_info_remap(struct lock_info *info, struct compaction *compaction)
{
    if (!info || info->compaction_serial == compaction->serial)
        return;
    info->compaction_serial = compaction->serial;
    for (enum hop_text text = 0; text < HOP_TEXTS; text++)
        compaction_remap_text(compaction, &info->labels.texts[text]);
    compaction_remap_stack(compaction, &info->labels.stack);
}

struct lock_chain *lock_chain_new(const struct lock_chain *hops)
{
    struct lock_chain *chain = oom_check(malloc(sizeof *chain));
    if (!chain)
        return NULL;
    *chain = *hops;
    chain->references = 1;
    for (size_t i = 0; i < chain->count; i++)
        lock_info_retain(chain->hops[i]);
    return chain;
}

struct lock_chain *lock_chain_retain(struct lock_chain *chain)
{
    if (chain)
        chain->references++;
    return chain;
}

void lock_chain_release(struct lock_chain *chain)
{
    if (!chain || --chain->references > 0)
        return;
    for (size_t i = 0; i < chain->count; i++)
        lock_info_release(chain->hops[i]);
    free(chain);
}

bool lock_chain_equals(const struct lock_chain *chain, const struct lock_chain *other)
{
    if (!chain || chain->count != other->count || chain->end != other->end)
        return false;
    return memcmp(chain->hops, other->hops, chain->count * sizeof(struct lock_info *)) == 0;
}

bool lock_chain_has_hop(const struct lock_chain *chain, const struct lock_info *info)
{
    for (size_t i = 0; i < chain->count; i++)
        if (chain->hops[i] == info)
            return true;
    return false;
}

void lock_chain_keep_rest(struct lock_chain *chain, const struct lock_chain *earlier)
{
    size_t last = chain->count - 1;
    if (!earlier || earlier->count <= last || !lock_info_has_thread(chain->hops[last]) ||
        !jvm_same_thread(&earlier->hops[last]->owner, &chain->hops[last]->owner))
        return;
    if (earlier->hops[last]->labels.stack != chain->hops[last]->labels.stack)
        return; /* that thread has gone on to another wait */
    for (; chain->count < earlier->count; chain->count++)
        chain->hops[chain->count] = earlier->hops[chain->count];
    chain->end = earlier->end;
}

void lock_chain_remap(struct lock_chain *chain, struct compaction *compaction)
{
    for (size_t i = 0; chain && i < chain->count; i++)
        lock_info_remap(chain->hops[i], compaction);
}

static void label_lock_owner(const struct lock_info *info, struct sample_batch *batch)
{
    batch->labels.values[LABEL_OWNER_POOL] = info->labels.texts[HOP_POOL];
    batch->labels.values[LABEL_OWNER_THREAD] = info->labels.texts[HOP_THREAD_NAME];
    batch->labels.values[LABEL_OWNER_STATE] = info->labels.state;
    batch->labels.values[LABEL_OWNER_PEER] = info->labels.texts[HOP_PEER];
    batch->labels.values[LABEL_TAKEN_IN] = info->labels.texts[HOP_TAKEN_IN];
    batch->labels.owner_stack = info->labels.stack;
    batch->owner_matches = info->owner_matches;
}

void lock_chain_label_batch(const struct lock_chain *chain, struct sample_batch *batch)
{
    if (!chain)
        return;
    const struct hop_ids *first = &chain->hops[0]->labels;
    if (first->kind == HOP_LOCK || first->kind == HOP_READER)
        batch->labels.values[LABEL_LOCK] = first->texts[HOP_TYPE];
    if (first->kind == HOP_LOCK)
        label_lock_owner(chain->hops[0], batch);
    if (first->texts[HOP_POOL] != NO_TEXT && (first->kind != HOP_LOCK || chain->count > 1))
        batch->chain = chain;
}
