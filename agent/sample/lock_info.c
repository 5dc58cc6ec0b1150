#include "agent/sample/lock_info.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

struct lock_info *lock_info_new(const struct lock_labels *labels)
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

bool lock_info_has_labels(const struct lock_info *info, const struct lock_labels *labels)
{
    return info && memcmp(&info->labels, labels, sizeof *labels) == 0;
}

void lock_info_label_batch(const struct lock_info *info, struct sample_batch *batch)
{
    if (!info)
        return;
    batch->labels.values[LABEL_LOCK] = info->labels.type;
    batch->labels.values[LABEL_OWNER_POOL] = info->labels.owner_pool;
    batch->labels.values[LABEL_OWNER_THREAD] = info->labels.owner_thread;
    batch->labels.values[LABEL_OWNER_STATE] = info->labels.owner_state;
    batch->labels.values[LABEL_OWNER_PEER] = info->labels.owner_peer;
    batch->labels.values[LABEL_TAKEN_IN] = info->labels.taken_in;
    batch->labels.owner_stack = info->labels.owner_stack;
    batch->owner_matches = info->owner_matches;
}

void lock_info_remap(struct lock_info *info, struct compaction *compaction)
{
    if (!info || info->compaction_serial == compaction->serial)
        return;
    info->compaction_serial = compaction->serial;
    compaction_remap_text(compaction, &info->labels.type);
    compaction_remap_text(compaction, &info->labels.owner_pool);
    compaction_remap_text(compaction, &info->labels.owner_thread);
    compaction_remap_text(compaction, &info->labels.taken_in);
    compaction_remap_text(compaction, &info->labels.owner_peer);
    compaction_remap_stack(compaction, &info->labels.owner_stack);
}
