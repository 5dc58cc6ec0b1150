#include "analysis/cause_owners.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause_key.h"
#include "analysis/row_range.h"

/* Boyer and Moore's majority vote. It finds the text that has more than half of the ticks, if there is one,
 * without a table of texts. */
struct vote {
    const char *text;
    uint64_t lead_ticks;
};

struct owner_row {
    struct owner_key {
        uint32_t cause;
        uint32_t outside, state;
        struct call_site site;
        uint32_t taken_in; /* NO_ID if that is not known, or is the site's own method */
    } key;
    uint32_t id; /* its row in owner_table.callers */
    struct call_site site;
    uint32_t taken_in, taken_at_line;
    const char *thread;
    struct vote pool, peer;
    uint64_t ticks;
    uint64_t taken_in_ticks, exact_ticks; /* in which the method that took the lock is known, and exactly */
};

bool owner_table_init(struct owner_table *table, const struct side_source sources[SIDES])
{
    *table = (struct owner_table){
        .owners = EMPTY_TABLE(struct owner_row, sizeof(struct owner_key) / sizeof(uint32_t)),
        .callers = caller_table_empty(sources),
    };
    return lock_takers_init(&table->takers, sources[AFTER].sites);
}

void owner_table_clear(struct owner_table *table)
{
    lock_takers_clear(&table->takers);
    table_clear(&table->owners);
    caller_table_clear(&table->callers);
}

static void vote_for(struct vote *vote, const char *text, uint64_t ticks)
{
    if (vote->text && strcmp(vote->text, text) == 0) {
        vote->lead_ticks += ticks;
    } else if (vote->lead_ticks >= ticks) {
        vote->lead_ticks -= ticks;
    } else {
        vote->lead_ticks = ticks - vote->lead_ticks;
        vote->text = text;
    }
}

static void add_taker(struct owner_row *row, const struct frame *taker, bool is_exact, uint64_t ticks)
{
    bool is_same_line = row->taken_in_ticks == 0 || row->taken_at_line == taker->line;
    row->taken_in = taker->function;
    row->taken_at_line = is_same_line ? taker->line : 0;
    row->taken_in_ticks += ticks;
    if (is_exact)
        row->exact_ticks += ticks;
}

bool owner_table_add(struct owner_table *table, uint32_t cause, const struct sample *sample)
{
    const struct profile_lock *lock = &sample->labels.lock;
    if (!lock->owner_pool)
        return true;
    const struct profile *profile = call_sites_profile(table->takers.sites);
    struct call_site site = call_site_of(table->takers.sites, lock->owner_stack);
    struct lock_taker taker = lock_taker_of(&table->takers, sample);
    const struct frame *taker_frame =
        taker.stack == STACK_ROOT ? NULL : frame_at(profile, node_at(profile, taker.stack)->frame);
    struct owner_row new_row = {
        .key = {.cause = cause,
                .outside = lock->owner_outside,
                .state = lock->owner_state,
                .site = cause_site(lock->owner_state, site),
                .taken_in = NO_ID},
        .id = table->owners.count,
        .site = site,
        .thread = lock->owner_thread,
    };
    if (taker_frame && taker_frame->function != site.function)
        new_row.key.taken_in = taker_frame->function;
    uint32_t id = table_intern(&table->owners, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;

    struct owner_row *row = table_row(&table->owners, id);
    row->ticks += sample->ticks;
    if (row->thread && (!lock->owner_thread || strcmp(row->thread, lock->owner_thread) != 0))
        row->thread = NULL;
    if (memcmp(&row->site, &site, sizeof site) != 0)
        row->site = row->key.site;
    vote_for(&row->pool, lock->owner_pool, sample->ticks);
    if (lock->owner_peer)
        vote_for(&row->peer, lock->owner_peer, sample->ticks);
    if (taker_frame) {
        add_taker(row, taker_frame, taker.is_exact, sample->ticks);
        return true;
    }
    return caller_table_add(&table->callers, id, AFTER, lock->owner_stack, sample->ticks);
}

static struct cause_owner owner_of_row(struct owner_table *table, const struct owner_row *row)
{
    struct cause_owner owner = {
        .pool = row->pool.text,
        .thread = row->thread,
        .outside = row->key.outside,
        .state = (enum thread_state)row->key.state,
        .site = row->site,
        .taken_in = NO_CALL_SITE,
        .ticks = row->ticks,
        .lead_ticks = row->pool.lead_ticks,
    };
    if (row->peer.lead_ticks >= row->ticks - row->ticks / 5)
        owner.peer = row->peer.text;
    if (row->taken_in_ticks > row->ticks / 2) {
        owner.taken_in.function = row->taken_in;
        owner.taken_in.line = row->taken_at_line;
        owner.taken_in_is_exact = row->exact_ticks > row->ticks / 2;
    } else {
        struct caller callers[CALLERS_KEPT];
        caller_table_find(&table->callers, row->id, callers);
        owner.caller = callers[0];
    }
    return owner;
}

static int compare_owners(const void *left, const void *right, void *context)
{
    const struct owner_table *table = context;
    const struct profile *profile = call_sites_profile(table->takers.sites);
    const struct owner_row *a = left;
    const struct owner_row *b = right;
    if (a->ticks != b->ticks)
        return a->ticks > b->ticks ? -1 : 1;
    int order = call_site_compare(profile, &a->site, &b->site);
    if (order == 0)
        order = call_site_compare(profile, &(struct call_site){.function = a->key.taken_in, .callee = NO_ID},
                                  &(struct call_site){.function = b->key.taken_in, .callee = NO_ID});
    if (order == 0)
        order = (int)a->key.state - (int)b->key.state;
    return order != 0 ? order : (int)a->key.outside - (int)b->key.outside;
}

void owner_table_find(struct owner_table *table, uint32_t cause, struct cause_owner owners[OWNERS_KEPT])
{
    struct row_range range = rows_with_number(&table->owners, &table->is_sorted, cause);
    if (range.begin == range.end)
        return;
    struct owner_row *rows = range.begin;
    size_t count = (size_t)((struct owner_row *)range.end - rows);
    qsort_r(rows, count, sizeof *rows, compare_owners, table);
    for (size_t i = 0; i < OWNERS_KEPT && i < count; i++)
        owners[i] = owner_of_row(table, &rows[i]);
}
