/* The chain that was last followed from each stack of each pool. The sampler lock protects it. */
#pragma once

#include "agent/sample/lock_info.h"

struct wait_place {
    uint32_t pool; /* an id in struct label_texts */
    uint32_t stack;
};

struct latest_chains {
    struct intern_table rows;
};

struct latest_chains latest_chains_empty(void);

/* Releases all chains. The table may be used again. */
void latest_chains_clear(struct latest_chains *latest);

/* Retains chain, which may be NULL. Does nothing if memory is short. */
void latest_chains_set(struct latest_chains *latest, struct wait_place place, struct lock_chain *chain);

/* Whether a chain has been set for the place, if only NULL. */
bool latest_chains_has(const struct latest_chains *latest, struct wait_place place);

/* NULL if there is none. */
struct lock_chain *latest_chains_get(const struct latest_chains *latest, struct wait_place place);

/* Sets the hops after one hop, for the place of that hop's owner. */
void latest_chains_set_rest(struct latest_chains *latest, const struct lock_chain *chain, size_t hop);

/* Appends the hops that were set for the place of the chain's last owner, and retains nothing. False if that
 * place is not known. */
bool latest_chains_add_rest(const struct latest_chains *latest, struct lock_chain *chain);
