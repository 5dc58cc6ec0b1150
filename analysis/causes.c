/* Makes two passes over the samples. The first only sums the ticks of each cause. The second collects the
 * details, which take far more memory, for the largest causes alone. */
#include "analysis/causes.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause_key.h"
#include "analysis/top_list.h"
#include "profile/debug_data.h"

struct total_row {
    struct cause_key key;
    uint64_t ticks;
};

struct cause_row {
    struct cause_key key;
    struct cause cause;
};

/* One exact call site of a cause. */
struct site_row {
    struct site_key {
        uint32_t cause; /* an id in finder.causes */
        struct call_site site;
    } key;
    uint64_t ticks;
};

struct owner_row {
    struct owner_key {
        uint32_t cause; /* an id in finder.causes */
        uint32_t outside, state;
        struct call_site site;
    } key;
    struct cause_owner owner;
};

struct cause_finder {
    const struct profile *profile;
    const struct call_sites *call_sites;
    const struct cause_query *query;
    struct string_table names;  /* for struct cause_key */
    struct intern_table totals; /* struct total_row */
    struct intern_table causes; /* struct cause_row */
    struct intern_table sites;  /* struct site_row */
    struct intern_table owners; /* struct owner_row */
};

/* Stops, and returns false, as soon as visit does. */
static bool visit_samples(struct cause_finder *finder,
                          bool (*visit)(struct cause_finder *finder, const struct sample *sample))
{
    const struct cause_query *query = finder->query;
    struct sample sample;
    for (size_t cursor = 0, index = 0; profile_next_sample(finder->profile, &cursor, &sample); index++) {
        if (sample.labels.idle && !query->with_idle)
            continue;
        if (query->ignores_states)
            drop_state_and_lock(&sample);
        if (query->ticks_of)
            sample.ticks = query->ticks_of(query->context, &sample, index);
        if (sample.ticks > 0 && !visit(finder, &sample))
            return false;
    }
    return true;
}

static bool add_to_total(struct cause_finder *finder, const struct sample *sample)
{
    struct total_row row = {0};
    if (!cause_key_of_sample(&row.key, &finder->names, sample,
                             call_site_of(finder->call_sites, sample->stack)))
        return false;
    uint32_t id = table_intern(&finder->totals, &row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct total_row *total = table_row(&finder->totals, id);
    total->ticks += sample->ticks;
    return true;
}

static const char *name_at(const struct cause_finder *finder, uint32_t id)
{
    return id == NO_ID ? "" : strings_text(&finder->names, id);
}

static int compare_totals(const void *left, const void *right, void *finder)
{
    const struct total_row *a = left;
    const struct total_row *b = right;
    if (a->ticks != b->ticks)
        return a->ticks > b->ticks ? -1 : 1;
    int order = strcmp(name_at(finder, a->key.pool), name_at(finder, b->key.pool));
    if (order == 0)
        order = (int)a->key.state - (int)b->key.state;
    if (order == 0)
        order = memcmp(&a->key.site, &b->key.site, sizeof a->key.site);
    return order != 0 ? order : strcmp(name_at(finder, a->key.lock), name_at(finder, b->key.lock));
}

/* Fills in the sums over all causes. Then leaves only the largest in finder->totals, in order. */
static void keep_largest_totals(struct cause_finder *finder, struct causes *causes)
{
    struct total_row *rows = finder->totals.rows;
    size_t count = finder->totals.count;
    if (count == 0)
        return;
    causes->all_count = count;
    for (size_t i = 0; i < count; i++) {
        causes->all_ticks += rows[i].ticks;
        causes->has_several_pools |= rows[i].key.pool != rows[0].key.pool;
    }
    qsort_r(rows, count, sizeof *rows, compare_totals, finder);
    if (finder->query->max_causes > 0 && count > finder->query->max_causes)
        count = finder->query->max_causes;
    table_forget(&finder->totals);
    for (size_t i = 0; i < count; i++) {
        struct total_row row = rows[i];
        table_intern(&finder->totals, &row, NO_BUDGET); /* cannot fail after table_forget */
    }
}

static struct cause *cause_at(const struct cause_finder *finder, uint32_t id)
{
    struct cause_row *row = table_row(&finder->causes, id);
    return &row->cause;
}

static bool add_site(struct cause_finder *finder, uint32_t cause_id, struct call_site site, uint64_t ticks)
{
    uint32_t id = table_intern(&finder->sites, &(struct site_row){.key = {cause_id, site}}, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct site_row *row = table_row(&finder->sites, id);
    struct cause *cause = cause_at(finder, cause_id);
    row->ticks += ticks;
    if ((int32_t)site.line > 0) {
        if (!cause->first_line || site.line < cause->first_line)
            cause->first_line = site.line;
        if (site.line > cause->last_line)
            cause->last_line = site.line;
    }
    if (row->ticks > cause->hottest_ticks) {
        cause->hottest = site;
        cause->hottest_ticks = row->ticks;
    }
    return true;
}

/* Boyer and Moore's majority vote. It finds the pool that has more than half of the ticks, if there is one,
 * without a table of pools. */
static void vote_for_pool(struct cause_owner *owner, const char *pool, uint64_t ticks)
{
    if (strcmp(owner->pool, pool) == 0) {
        owner->lead_ticks += ticks;
    } else if (owner->lead_ticks >= ticks) {
        owner->lead_ticks -= ticks;
    } else {
        owner->lead_ticks = ticks - owner->lead_ticks;
        owner->pool = pool;
    }
}

static bool add_owner(struct cause_finder *finder, uint32_t cause_id, const struct profile_lock *lock,
                      uint64_t ticks)
{
    struct call_site site = call_site_of(finder->call_sites, lock->owner_stack);
    struct owner_row new_row = {
        .key = {.cause = cause_id,
                .outside = lock->owner_outside,
                .state = lock->owner_state,
                .site = cause_site(lock->owner_state, site)},
        .owner = {.pool = lock->owner_pool,
                  .thread = lock->owner_thread,
                  .outside = lock->owner_outside,
                  .state = lock->owner_state,
                  .site = site},
    };
    uint32_t id = table_intern(&finder->owners, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct owner_row *row = table_row(&finder->owners, id);
    struct cause_owner *owner = &row->owner;
    if (owner->thread && (!lock->owner_thread || strcmp(owner->thread, lock->owner_thread) != 0))
        owner->thread = NULL;
    vote_for_pool(owner, lock->owner_pool, ticks);
    if (memcmp(&owner->site, &site, sizeof site) != 0)
        owner->site = row->key.site;
    owner->ticks += ticks;
    return true;
}

/* Skips a sample whose cause is not among the totals that were kept. */
static bool add_details(struct cause_finder *finder, const struct sample *sample)
{
    const struct profile_labels *labels = &sample->labels;
    struct call_site site = call_site_of(finder->call_sites, sample->stack);
    struct cause_key key;
    if (!cause_key_of_sample(&key, &finder->names, sample, site))
        return false;
    if (table_find(&finder->totals, &key) == NO_ID)
        return true;
    struct cause_row row = {
        .key = key,
        .cause = {.pool = home_of(sample),
                  .lock = labels->lock.type,
                  .state = labels->state,
                  .site = key.site},
    };
    uint32_t id = table_intern(&finder->causes, &row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct cause *cause = cause_at(finder, id);
    cause->ticks += sample->ticks;
    if (ends_without_debug_data(finder->profile, sample->stack))
        cause->ticks_without_debug_data += sample->ticks;
    if (labels->lock.owner_pool && !add_owner(finder, id, &labels->lock, sample->ticks))
        return false;
    return add_site(finder, id, site, sample->ticks);
}

static bool copy_results(const struct cause_finder *finder, struct causes *causes)
{
    causes->rows = calloc((size_t)finder->totals.count + 1, sizeof *causes->rows);
    if (!causes->rows)
        return false;
    for (uint32_t id = 0; id < finder->owners.count; id++) {
        const struct owner_row *row = table_row(&finder->owners, id);
        struct cause_owner owner = row->owner;
        top_list_insert(cause_at(finder, row->key.cause)->owners, OWNERS_KEPT, &owner, sizeof owner,
                        offsetof(struct cause_owner, ticks));
    }
    for (uint32_t rank = 0; rank < finder->totals.count; rank++) {
        uint32_t id = table_find(&finder->causes, table_row(&finder->totals, rank));
        causes->rows[causes->count++] = *cause_at(finder, id);
    }
    return true;
}

static bool run_passes(struct cause_finder *finder, struct causes *causes)
{
    if (!visit_samples(finder, add_to_total))
        return false;
    keep_largest_totals(finder, causes);
    if (!visit_samples(finder, add_details))
        return false;
    return copy_results(finder, causes);
}

bool causes_find(struct causes *causes, const struct profile *profile, const struct call_sites *sites,
                 const struct cause_query *query)
{
    *causes = (struct causes){0};
    struct cause_finder finder = {
        .profile = profile,
        .call_sites = sites,
        .query = query,
        .names = strings_empty(),
        .totals = EMPTY_TABLE(struct total_row, CAUSE_KEY_WORDS),
        .causes = EMPTY_TABLE(struct cause_row, CAUSE_KEY_WORDS),
        .sites = EMPTY_TABLE(struct site_row, sizeof(struct site_key) / sizeof(uint32_t)),
        .owners = EMPTY_TABLE(struct owner_row, sizeof(struct owner_key) / sizeof(uint32_t)),
    };
    bool ok = run_passes(&finder, causes);
    strings_clear(&finder.names);
    table_clear(&finder.totals);
    table_clear(&finder.causes);
    table_clear(&finder.sites);
    table_clear(&finder.owners);
    return ok;
}

void causes_clear(struct causes *causes)
{
    free(causes->rows);
    *causes = (struct causes){0};
}
