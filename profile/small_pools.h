/* Joins pools of one thread whose names differ only in numbers:
 *
 *     SplitRunner-0-*, SplitRunner-1-*, SplitRunner-2-*    SplitRunner-*-*     from three pools
 *     pool-1-thread-* to pool-900-thread-*                 pool-*-thread-*     from ten pools
 *
 * In the first case, the number that is left belongs to the thread. In the second, the pools are really
 * distinct, as when a program makes an executor for each client, and only their count is a reason to join
 * them. A name without a '*' stays, since it has no number or is the capture of the user's `group`. */
#pragma once

#include "profile/profile.h"

/* Finds the pools to join. The result is valid while the profile does not change, and is freed with
 * pool_joins_free. NULL, with err set, if memory is short. */
struct pool_joins *pool_joins_find(const struct profile *profile, struct error *err);

/* Makes profile_next_sample and profile_facts_of_pool give the joined pools, or the stored ones if joins is
 * NULL. The tables do not change, so this needs no copy and works on a view. The profile must not be merged
 * or written as pprof meanwhile. */
void profile_use_joins(struct profile *profile, const struct pool_joins *joins);

void pool_joins_free(struct pool_joins *joins); /* accepts NULL */
