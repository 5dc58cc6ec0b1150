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

struct lock_chain *latest_chains_get(const struct latest_chains *latest, struct wait_place place)
{
    uint32_t id = table_find(&latest->rows, &(struct chain_row){.place = place});
    return id == NO_ID ? NULL : ((const struct chain_row *)table_row(&latest->rows, id))->chain;
}
