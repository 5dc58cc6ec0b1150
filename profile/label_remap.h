/* Adds ticks to a profile under labels that are ids in another string table. It caches the profile's label
 * set for recent labels, so that their texts are not hashed again. One thread at a time may use it. */
#pragma once

#include "profile/profile.h"
#include "profile/request/request.h"
#include "profile/wait/chain.h"

enum { LABEL_REMAP_ENTRIES = 128, HOP_REMAP_ENTRIES = 32 };

/* Initialise from and to, and leave the rest zero. It allocates nothing. */
struct label_remap {
    const struct string_table *from;
    struct profile *to;
    struct label_remap_entry {
        struct label_ids ids; /* all zero in an unused entry, which no labels match since they have a pool */
        uint32_t store;       /* an enum label_store_kind */
        uint32_t set;
    } cache[LABEL_REMAP_ENTRIES];
    struct hop_remap_entry {
        struct hop_ids ids;
        uint32_t chain; /* NO_CHAIN in an unused entry */
    } hops[HOP_REMAP_ENTRIES];
};

/* As profile_add_during. stack and ids->owner_stack are stacks of `to`. */
void label_remap_add(struct label_remap *remap, const struct label_ids *ids, uint32_t stack, uint64_t ticks,
                     struct tick_range when);

/* Likewise, as request_step_make. */
struct request_step label_remap_step(struct label_remap *remap, const struct label_ids *ids, uint32_t stack,
                                     uint32_t ticks);

/* As chain_append. ids->previous and ids->stack are ids in `to`. */
uint32_t label_remap_hop(struct label_remap *remap, const struct hop_ids *ids);

/* Empties the cache. Call it when the ids in `from` change, or when `to` becomes another profile. */
void label_remap_clear(struct label_remap *remap);
