/* The chains of waits in a profile. It stores hops as it stores stacks: each row points to the hop before it,
 * and a chain is the id of its last hop. A wait that leads only to one lock's owner has no stored chain,
 * since its labels say all. chain_of gives both in one form. */
#pragma once

#include "profile/wait/hop.h"

struct profile;

struct chain {
    size_t count;
    struct hop hops[MAX_HOPS];
};

/* The chain `previous`, which has fewer than MAX_HOPS, with one more hop. NO_CHAIN if that does not fit. */
uint32_t chain_append(struct profile *profile, uint32_t previous, const struct hop *hop);

/* The value for profile_labels.chain. NO_CHAIN if the chain is empty, or if any of it does not fit. */
uint32_t chain_add(struct profile *profile, const struct chain *chain);

/* The row of the chain's last hop. Its texts are in the names of LABELS_DETAILED. */
struct hop_ids *chain_last_hop(const struct profile *profile, uint32_t chain);

/* Reads a stored chain, with the pools named as by profile_next_sample. Strings point into the profile. */
void chain_read(const struct profile *profile, uint32_t id, struct chain *chain);

/* As chain_read for a sample's labels, where a lock's owner alone is a chain of one hop. */
void chain_of(const struct profile *profile, const struct profile_labels *labels, struct chain *chain);
