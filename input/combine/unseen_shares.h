/* Requests that no tick found belong to their pool, and to no endpoint. This shares them out among the
 * requests that have one tick, which are those of about the same length. */
#pragma once

#include "base/memory/string_table.h"
#include "profile/request/latency.h"

struct unseen_shares {
    struct string_table names;
    struct intern_table pools;
};

/* False if memory is short. Either way, *shares must be cleared. */
bool unseen_shares_find(struct unseen_shares *shares, const struct profile *profile);
void unseen_shares_clear(struct unseen_shares *shares); /* accepts all zeros */

/* Gives one of the profile's rows its share, in place of its own `unseen`. */
void unseen_shares_apply(const struct unseen_shares *shares, struct latency_row *row);
