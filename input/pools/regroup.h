/* Decides anew which threads of a finished profile form a pool. Each function may free *profile and put a
 * new one in its place. They return false, with err set, if memory is short; *profile must still be freed. */
#pragma once

#include "filter/pool_namer.h"
#include "profile/profile.h"

/* Applies today's rule (filter/pool_name.h) to the names that an earlier release stored. A name without a '*'
 * stays, since it has no number or is the capture of the user's `group`. */
bool pools_regroup_by_default(struct profile **profile, struct error *err);

/* Joins small pools, as profile/small_pools.h describes. */
bool pools_join_small(struct profile **profile, struct error *err);

/* Applies the user's `group`; see pool_namer_regroup. */
bool pools_regroup(struct profile **profile, const struct pool_namer *namer, struct error *err);
