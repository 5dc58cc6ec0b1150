/* Ranks the places where chains of waits end, by the busy time that waits for each. Strings in the results
 * point into the profile. */
#pragma once

#include "analysis/cause/cause_owners.h"

enum { ROOT_CAUSES_KEPT = 10 };

struct root_causes {
    /* The largest first. Each has the kind HOP_QUEUED, or else HOP_THREAD. It is inferred if any hop on the
     * way to it is. */
    struct cause_owner rows[ROOT_CAUSES_KEPT];
    size_t count;
    uint64_t chain_ticks; /* the busy time that waited for more than one lock's owner */
};

/* False if memory is short. */
bool root_causes_find(struct root_causes *roots, const struct profile *profile,
                      const struct call_sites *sites);
