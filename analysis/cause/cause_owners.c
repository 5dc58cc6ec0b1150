#include "analysis/cause/cause_owners.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/cause_key.h"
#include "analysis/cause/majority_vote.h"
#include "analysis/cause/row_range.h"
#include "profile/wait/chain.h"

#define AFTER_ROW (UINT32_C(1) << 31)

enum {
    SPARE_ROWS = 1024,
    LARGE_POOL_DIVISOR = 100, /* a large pool is in 1/100 of the time of all chains */
};

struct pool_size {
    uint32_t name; /* an id in owner_table.names */
    uint64_t ticks;
};

struct owner_row {
    struct owner_key {
        uint32_t parent; /* the cause, or AFTER_ROW plus the id of the hop before */
        uint32_t kind;
        uint32_t type, pool; /* ids in owner_table.names, or NO_ID where they do not tell rows apart */
        uint32_t outside, state;
        struct call_site site;
        uint32_t taken_in; /* NO_ID if that is not known, or is the site's own method */
    } key;
    uint32_t id; /* its row in owner_table.callers */
    struct call_site site;
    uint32_t taken_in, taken_at_line;
    const char *type, *thread;
    struct vote pool, peer;
    uint64_t ticks;
    uint64_t taken_in_ticks, exact_ticks; /* in which the method that took the lock is known, and exactly */
    uint64_t direct_ticks, inferred_ticks, end_ticks[CHAIN_ENDS];
    double total_ticks; /* the sum of hop.total over the ticks */
};

/* Sums the time for which chains lead through each pool. False if memory is short. */
static bool size_pools(struct owner_table *table, const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        struct chain chain;
        chain_of(profile, &sample.labels, &chain);
        if (chain.count > 0)
            table->chain_ticks += sample.ticks;
        for (size_t i = 0; i < chain.count; i++) {
            struct pool_size key = {
                .name = strings_intern(&table->names, chain.hops[i].target.owner_pool, NO_BUDGET)};
            uint32_t id = key.name == NO_ID ? NO_ID : table_intern(&table->pools, &key, NO_BUDGET);
            if (id == NO_ID)
                return false;
            ((struct pool_size *)table_row(&table->pools, id))->ticks += sample.ticks;
        }
    }
    return true;
}

bool owner_table_init(struct owner_table *table, const struct side_source sources[SIDES])
{
    *table = (struct owner_table){
        .names = strings_empty(),
        .pools = EMPTY_TABLE(struct pool_size, 1),
        .owners = EMPTY_TABLE(struct owner_row, sizeof(struct owner_key) / sizeof(uint32_t)),
        .callers = caller_table_empty(sources),
    };
    if (!lock_takers_init(&table->takers, sources[AFTER].sites))
        return false;
    return size_pools(table, call_sites_profile(sources[AFTER].sites));
}

void owner_table_clear(struct owner_table *table)
{
    lock_takers_clear(&table->takers);
    strings_clear(&table->names);
    table_clear(&table->pools);
    table_clear(&table->owners);
    caller_table_clear(&table->callers);
}

void owner_table_restart(struct owner_table *table)
{
    const struct side_source *sources = table->callers.sources;
    table_clear(&table->owners);
    caller_table_clear(&table->callers);
    table->callers = caller_table_empty(sources);
    table->hop_rows = 0;
    table->is_sorted = false;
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

/* One hop of a sample's chain. */
struct hop_sample {
    struct hop hop;
    uint32_t parent; /* as in struct owner_key */
    struct lock_taker taker;
    bool is_direct;
    bool may_be_left_out; /* see has_room_for_hop */
    uint64_t ticks;
};

/* Whether the hop's pool gets a row of its own. Small pools at one place share a row, since threads that are
 * named after their tasks make endless pools. So do all owners of a cause's own lock. */
static bool is_kept_by_pool(const struct owner_table *table, const struct hop_sample *sample)
{
    const struct hop *hop = &sample->hop;
    if (hop->kind == HOP_LOCK && sample->is_direct)
        return false;
    struct pool_size key = {.name = strings_find(&table->names, hop->target.owner_pool)};
    uint32_t id = table_find(&table->pools, &key);
    if (id == NO_ID)
        return false;
    const struct pool_size *pool = table_row(&table->pools, id);
    return hop->kind == HOP_QUEUED || pool->ticks > table->chain_ticks / LARGE_POOL_DIVISOR;
}

/* False if memory is short. */
static bool add_names(struct owner_table *table, struct owner_key *key, const struct hop_sample *sample)
{
    const struct hop *hop = &sample->hop;
    key->type = key->pool = NO_ID;
    if (hop->kind == HOP_LOCK || hop->kind == HOP_READER) {
        key->type = strings_intern(&table->names, hop->target.type, NO_BUDGET);
        if (key->type == NO_ID)
            return false;
    }
    if (is_kept_by_pool(table, sample))
        key->pool = strings_find(&table->names, hop->target.owner_pool);
    return true;
}

static void count_hop(struct owner_row *row, const struct hop_sample *sample, struct call_site site)
{
    const struct profile_lock *target = &sample->hop.target;
    row->ticks += sample->ticks;
    row->end_ticks[sample->hop.end] += sample->ticks;
    row->total_ticks += (double)sample->hop.total * (double)sample->ticks;
    if (sample->is_direct)
        row->direct_ticks += sample->ticks;
    if (sample->hop.is_inferred)
        row->inferred_ticks += sample->ticks;
    if (row->thread && (!target->owner_thread || strcmp(row->thread, target->owner_thread) != 0))
        row->thread = NULL;
    if (memcmp(&row->site, &site, sizeof site) != 0)
        row->site = row->key.site;
    vote_for(&row->pool, target->owner_pool, sample->ticks);
    if (target->owner_peer)
        vote_for(&row->peer, target->owner_peer, sample->ticks);
}

/* Stored hops mostly collapse into far fewer rows. But one of them can also give a row below every cause, and
 * the profile reserves memory for only one. */
static bool has_room_for_hop(const struct owner_table *table)
{
    return table->hop_rows < SPARE_ROWS + call_sites_profile(table->takers.sites)->hops.count;
}

/* Sets *row_id, to NO_ID if the hop is left out. False if memory is short. */
static bool add_hop(struct owner_table *table, const struct hop_sample *sample, uint32_t *row_id)
{
    const struct profile_lock *target = &sample->hop.target;
    const struct profile *profile = call_sites_profile(table->takers.sites);
    struct call_site site = call_site_of(table->takers.sites, target->owner_stack);
    uint32_t taker_stack = sample->taker.stack;
    const struct frame *taker_frame =
        taker_stack == STACK_ROOT ? NULL : frame_at(profile, node_at(profile, taker_stack)->frame);
    struct owner_row new_row = {
        .key = {.parent = sample->parent,
                .kind = sample->hop.kind,
                .outside = target->owner_outside,
                .state = target->owner_state,
                .site = cause_site(target->owner_state, site),
                .taken_in = NO_ID},
        .id = table->owners.count,
        .site = site,
        .type = target->type,
        .thread = target->owner_thread,
    };
    if (taker_frame && taker_frame->function != site.function)
        new_row.key.taken_in = taker_frame->function;
    if (!add_names(table, &new_row.key, sample))
        return false;
    *row_id = NO_ID;
    if (sample->may_be_left_out && table_find(&table->owners, &new_row) == NO_ID) {
        if (!has_room_for_hop(table))
            return true;
        table->hop_rows++;
    }
    uint32_t id = table_intern(&table->owners, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    *row_id = id;

    struct owner_row *row = table_row(&table->owners, id);
    count_hop(row, sample, site);
    if (taker_frame) {
        add_taker(row, taker_frame, sample->taker.is_exact, sample->ticks);
        return true;
    }
    return caller_table_add(&table->callers, id, AFTER, target->owner_stack, sample->ticks);
}

bool owner_table_add(struct owner_table *table, uint32_t cause, const struct sample *sample)
{
    struct chain chain;
    chain_of(call_sites_profile(table->takers.sites), &sample->labels, &chain);
    struct sample waiter = {.labels.state = sample->labels.state, .stack = sample->stack};
    uint32_t parent = cause;
    for (size_t i = 0; i < chain.count; i++) {
        struct hop_sample hop = {
            .hop = chain.hops[i], .parent = parent, .is_direct = i == 0, .ticks = sample->ticks};
        hop.may_be_left_out = i > 0 || hop.hop.kind != HOP_LOCK;
        waiter.labels.lock = hop.hop.target;
        if (hop.hop.kind == HOP_LOCK)
            hop.taker = lock_taker_of(&table->takers, &waiter);
        uint32_t id;
        if (!add_hop(table, &hop, &id))
            return false;
        if (id == NO_ID)
            break;
        parent = AFTER_ROW + id;
        waiter.labels.state = hop.hop.target.owner_state;
        waiter.stack = hop.hop.target.owner_stack;
    }
    return true;
}

bool owner_table_add_last(struct owner_table *table, uint32_t cause, const struct sample *sample)
{
    struct chain chain;
    chain_of(call_sites_profile(table->takers.sites), &sample->labels, &chain);
    if (chain.count == 0)
        return true;
    struct hop_sample last = {.hop = chain.hops[chain.count - 1],
                              .parent = cause,
                              .is_direct = chain.count == 1,
                              .ticks = sample->ticks};
    for (size_t i = 0; i < chain.count; i++)
        last.hop.is_inferred |= chain.hops[i].is_inferred;
    if (last.hop.kind != HOP_QUEUED)
        last.hop.kind = HOP_THREAD;
    last.hop.total = 0;
    return add_hop(table, &last, &(uint32_t){0});
}

static struct cause_owner owner_of_row(struct owner_table *table, const struct owner_row *row, size_t parent,
                                       uint64_t parent_ticks)
{
    struct cause_owner owner = {
        .kind = (enum hop_kind)row->key.kind,
        .type = row->type,
        .is_inferred = row->inferred_ticks > row->ticks / 10,
        .pool = row->pool.text,
        .thread = row->thread,
        .outside = row->key.outside,
        .state = (enum thread_state)row->key.state,
        .site = row->site,
        .taken_in = NO_CALL_SITE,
        .ticks = row->ticks,
        .lead_ticks = row->pool.lead_ticks,
        .direct_ticks = row->direct_ticks,
        /* Each look draws one of the total at random, so a holder's share of the looks is its share of that.
         */
        .held = row->total_ticks / (double)parent_ticks,
        .total = row->total_ticks / (double)row->ticks,
        .parent = parent,
    };
    for (enum chain_end end = 0; end < CHAIN_ENDS; end++)
        if (row->end_ticks[end] > row->ticks / 2)
            owner.end = end;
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
    if (order == 0)
        order = (int)a->key.outside - (int)b->key.outside;
    if (order == 0)
        order = (int)a->key.kind - (int)b->key.kind;
    if (order == 0)
        order = strcmp(a->pool.text, b->pool.text);
    return order != 0 ? order : strcmp(a->type, b->type);
}

/* The rows of the hops after a cause or a row, the largest first. */
static struct row_range sorted_rows(struct owner_table *table, uint32_t parent)
{
    struct row_range range = rows_with_number(&table->owners, &table->is_sorted, parent);
    if (range.begin != range.end) {
        size_t count = (size_t)((struct owner_row *)range.end - (struct owner_row *)range.begin);
        qsort_r(range.begin, count, sizeof(struct owner_row), compare_owners, table);
    }
    return range;
}

/* Removes the first row from a range that is not empty. */
static const struct owner_row *take_row(struct row_range *range)
{
    struct owner_row *row = range->begin;
    range->begin = row + 1;
    return row;
}

size_t owner_table_find_first(struct owner_table *table, uint32_t cause, uint64_t cause_ticks,
                              struct cause_owner *owners, size_t max)
{
    struct row_range first = sorted_rows(table, cause);
    size_t count = 0;
    for (; count < max && first.begin != first.end; count++)
        owners[count] = owner_of_row(table, take_row(&first), NO_PARENT, cause_ticks);
    return count;
}

/* The index of the range whose first row has the most ticks, or NO_PARENT if all are empty. */
static size_t range_with_largest_row(const struct row_range ranges[HOPS_KEPT])
{
    size_t largest = NO_PARENT;
    uint64_t most_ticks = 0;
    for (size_t i = 0; i < HOPS_KEPT; i++) {
        const struct owner_row *row = ranges[i].begin;
        if (row != ranges[i].end && row->ticks > most_ticks) {
            largest = i;
            most_ticks = row->ticks;
        }
    }
    return largest;
}

void owner_table_find(struct owner_table *table, uint32_t cause, uint64_t cause_ticks,
                      struct cause_owner owners[HOPS_KEPT])
{
    struct row_range next_hops[HOPS_KEPT] = {0}; /* for each of owners, those that are not in owners yet */
    struct row_range first = sorted_rows(table, cause);
    for (size_t i = 0; i < OWNERS_KEPT && first.begin != first.end; i++) {
        const struct owner_row *row = take_row(&first);
        owners[i] = owner_of_row(table, row, NO_PARENT, cause_ticks);
        next_hops[i] = sorted_rows(table, AFTER_ROW + row->id);
    }
    for (size_t i = OWNERS_KEPT; i < HOPS_KEPT; i++) {
        size_t parent = range_with_largest_row(next_hops);
        if (parent == NO_PARENT)
            return;
        const struct owner_row *row = take_row(&next_hops[parent]);
        owners[i] = owner_of_row(table, row, parent, owners[parent].ticks);
        next_hops[i] = sorted_rows(table, AFTER_ROW + row->id);
    }
}
