#include "input/combine/unseen_shares.h"

struct pool_share {
    uint32_t name, boundary;
    double unseen, one_tick_count;
};

bool unseen_shares_find(struct unseen_shares *shares, const struct profile *profile)
{
    *shares = (struct unseen_shares){.names = strings_empty(), .pools = EMPTY_TABLE(struct pool_share, 2)};
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);) {
        struct pool_share key = {.name = strings_intern(&shares->names, row.pool, NO_BUDGET),
                                 .boundary = row.boundary};
        uint32_t id = key.name == NO_ID ? NO_ID : table_intern(&shares->pools, &key, NO_BUDGET);
        if (id == NO_ID)
            return false;
        struct pool_share *share = table_row(&shares->pools, id);
        share->unseen += row.unseen;
        if (row.max_ticks == 1 && row.flags & LATENCY_COUNTS_UNSEEN)
            share->one_tick_count += row.count;
    }
    return true;
}

void unseen_shares_clear(struct unseen_shares *shares)
{
    strings_clear(&shares->names);
    table_clear(&shares->pools);
}

void unseen_shares_apply(const struct unseen_shares *shares, struct latency_row *row)
{
    row->unseen = 0;
    struct pool_share key = {.name = strings_find(&shares->names, row->pool), .boundary = row->boundary};
    uint32_t id = table_find(&shares->pools, &key);
    if (id == NO_ID || row->max_ticks != 1 || !(row->flags & LATENCY_COUNTS_UNSEEN))
        return;
    const struct pool_share *share = table_row(&shares->pools, id);
    row->unseen = share->unseen * row->count / share->one_tick_count;
    if (row->unseen > 0)
        row->flags |= LATENCY_IS_ESTIMATE;
}
