#include "agent/sample/latest_chains.h"

#include "base/oom.h"

enum { MAX_PLACES = 1024 }; /* then the table starts anew */

struct chain_row {
    struct wait_place place;
    struct lock_chain *chain;
};

struct latest_chains latest_chains_empty(void)
{
    return (struct latest_chains){EMPTY_TABLE(struct chain_row, 2)};
}

void latest_chains_clear(struct latest_chains *latest)
{
    for (uint32_t id = 0; id < latest->rows.count; id++)
        lock_chain_release(((struct chain_row *)table_row(&latest->rows, id))->chain);
    table_clear(&latest->rows);
}

void latest_chains_set(struct latest_chains *latest, struct wait_place place, struct lock_chain *chain)
{
    if (latest->rows.count == MAX_PLACES)
        latest_chains_clear(latest);
    uint32_t id = table_intern(&latest->rows, &(struct chain_row){.place = place}, NO_BUDGET);
    if (id == NO_ID) {
        oom_note();
        return;
    }
    struct chain_row *row = table_row(&latest->rows, id);
    lock_chain_retain(chain);
    lock_chain_release(row->chain);
    row->chain = chain;
}

bool latest_chains_has(const struct latest_chains *latest, struct wait_place place)
{
    return table_find(&latest->rows, &(struct chain_row){.place = place}) != NO_ID;
}

struct lock_chain *latest_chains_get(const struct latest_chains *latest, struct wait_place place)
{
    uint32_t id = table_find(&latest->rows, &(struct chain_row){.place = place});
    return id == NO_ID ? NULL : ((const struct chain_row *)table_row(&latest->rows, id))->chain;
}

static struct wait_place place_of_owner(const struct lock_info *info)
{
    return (struct wait_place){.pool = info->labels.texts[HOP_POOL], .stack = info->labels.stack};
}

bool latest_chains_add_rest(const struct latest_chains *latest, struct lock_chain *chain)
{
    struct wait_place place = place_of_owner(chain->hops[chain->count - 1]);
    const struct lock_chain *rest = latest_chains_get(latest, place);
    if (!rest)
        return latest_chains_has(latest, place);
    size_t taken = 0;
    while (taken < rest->count && chain->count < MAX_HOPS)
        chain->hops[chain->count++] = rest->hops[taken++];
    chain->end = taken < rest->count ? CHAIN_END_LIMIT : rest->end;
    return true;
}

void latest_chains_set_rest(struct latest_chains *latest, const struct lock_chain *chain, size_t hop)
{
    struct wait_place place = place_of_owner(chain->hops[hop]);
    struct lock_chain rest = {.end = chain->end};
    for (size_t i = hop + 1; i < chain->count; i++)
        rest.hops[rest.count++] = chain->hops[i];
    if (lock_chain_equals(latest_chains_get(latest, place), &rest))
        return;
    struct lock_chain *copy = rest.count > 0 ? lock_chain_new(&rest) : NULL;
    latest_chains_set(latest, place, copy);
    lock_chain_release(copy);
}
