#include "profile/label_remap.h"

#include <string.h>

#include "base/hash.h"
#include "profile/time/timeline.h"

static struct label_remap_entry *entry_for(struct label_remap *remap, const struct label_ids *ids)
{
    uint64_t hash = hash_word(ids->owner_stack, ids->chain);
    for (enum label label = 0; label < LABEL_COUNT; label++)
        hash = hash_word(hash, ids->values[label]);
    return &remap->cache[hash % LABEL_REMAP_ENTRIES];
}

static struct label_set_id set_for(struct label_remap *remap, const struct label_ids *ids)
{
    struct label_remap_entry *entry = entry_for(remap, ids);
    if (entry->set == NO_ID || memcmp(&entry->ids, ids, sizeof *ids) != 0) {
        struct profile_labels labels = labels_from_ids(ids, remap->from);
        struct label_set_id set = samples_intern_labels(remap->to, &labels);
        *entry = (struct label_remap_entry){.ids = *ids, .store = set.store, .set = set.row};
    }
    return (struct label_set_id){.store = entry->store, .row = entry->set};
}

struct request_step label_remap_step(struct label_remap *remap, const struct label_ids *ids, uint32_t stack,
                                     uint32_t ticks)
{
    struct label_set_id set = set_for(remap, ids);
    if (set.row != NO_ID)
        return (struct request_step){.labels = label_set_number(set), .stack = stack, .ticks = ticks};
    struct profile_labels labels = labels_from_ids(ids, remap->from);
    return request_step_make(remap->to, &labels, stack, ticks);
}

void label_remap_add(struct label_remap *remap, const struct label_ids *ids, uint32_t stack, uint64_t ticks,
                     struct tick_range when)
{
    if (ticks == 0)
        return;
    struct label_set_id set = set_for(remap, ids);
    uint32_t sample = samples_add_if_fits(remap->to, set, stack, ticks);
    if (sample == NO_ID) {
        struct profile_labels labels = labels_from_ids(ids, remap->from);
        sample = samples_add(remap->to, &labels, stack, ticks);
    }
    timeline_add(remap->to, sample, ticks, when);
}

uint32_t label_remap_hop(struct label_remap *remap, const struct hop_ids *ids)
{
    uint64_t hash = hash_word(hash_word(ids->previous, ids->stack), ids->texts[HOP_POOL]);
    struct hop_remap_entry *entry = &remap->hops[hash % HOP_REMAP_ENTRIES];
    if (entry->chain == NO_CHAIN || memcmp(&entry->ids, ids, sizeof *ids) != 0) {
        struct hop hop = hop_from_ids(ids, remap->from);
        *entry = (struct hop_remap_entry){.ids = *ids, .chain = chain_append(remap->to, ids->previous, &hop)};
    }
    return entry->chain;
}

void label_remap_clear(struct label_remap *remap)
{
    memset(remap->cache, 0, sizeof remap->cache);
    memset(remap->hops, 0, sizeof remap->hops);
}
