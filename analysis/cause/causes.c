/* Makes two passes over the samples. The first only sums the ticks of each cause. The second collects the
 * details, which take far more memory, for the largest causes alone. */
#include "analysis/cause/causes.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/cause_key.h"
#include "profile/debug_data.h"

struct total_row {
    struct cause_key key;
    uint64_t ticks;
    double rank; /* see rank_of */
};

/* One exact call site of a cause. */
struct site_row {
    struct site_key {
        uint32_t cause; /* its index in causes.rows */
        struct call_site site;
    } key;
    uint64_t ticks;
};

struct cause_finder {
    const struct profile *profile;
    const struct call_sites *call_sites;
    const struct cause_query *query;
    struct causes *causes;
    const char *first_pool;
    struct string_table names;  /* for struct cause_key */
    struct intern_table totals; /* struct total_row; in the second pass, an id is an index in causes.rows */
    struct intern_table sites;  /* struct site_row */
    struct parts_table parts;
    struct owner_table *owners;
};

static bool next_sample(const struct cause_finder *finder, size_t *cursor, struct sample *sample)
{
    const struct cause_query *query = finder->query;
    if (query->next_sample)
        return query->next_sample(query->iterator, cursor, sample);
    return profile_next_sample(finder->profile, cursor, sample);
}

/* Stops, and returns false, as soon as visit does. */
static bool visit_samples(struct cause_finder *finder,
                          bool (*visit)(struct cause_finder *finder, const struct sample *sample))
{
    const struct cause_query *query = finder->query;
    struct sample sample;
    for (size_t cursor = 0, index = 0; next_sample(finder, &cursor, &sample); index++) {
        if (sample.labels.idle || sample.labels.out_of_focus)
            continue;
        if (query->ticks_of)
            sample.ticks = query->ticks_of(query->context, &sample, index);
        if (sample.ticks > 0 && !visit(finder, &sample))
            return false;
    }
    return true;
}

/* One request often holds several threads for the same time: one works or calls out, and the others wait for
 * it or watch its client. So those count a little less, and the cause comes first. */
static double rank_of(const struct sample *sample)
{
    const struct profile_labels *labels = &sample->labels;
    bool calls_out = labels->peer && !labels->peer_accepted;
    bool may_be_effect = labels->state == STATE_WAITING || labels->state == STATE_BLOCKED ||
                         (labels->state == STATE_IO && !calls_out);
    return (double)sample->ticks * (may_be_effect ? 19 : 20);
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
    total->rank += rank_of(sample);
    if (!finder->first_pool)
        finder->first_pool = home_of(sample);
    if (strcmp(finder->first_pool, home_of(sample)) != 0)
        finder->causes->has_several_pools = true;
    return true;
}

static const char *name_at(const struct cause_finder *finder, uint32_t id)
{
    return id == NO_ID ? "" : strings_text(&finder->names, id);
}

static int compare_totals(const void *left, const void *right, void *context)
{
    const struct cause_finder *finder = context;
    const struct total_row *a = left;
    const struct total_row *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    int order = (int)a->key.state - (int)b->key.state;
    if (order == 0)
        order = call_site_compare(finder->profile, &a->key.site, &b->key.site);
    return order != 0 ? order : strcmp(name_at(finder, a->key.lock), name_at(finder, b->key.lock));
}

/* Fills in the sums over all causes. Then leaves only the first by rank in finder->totals, in order. */
static void keep_largest_totals(struct cause_finder *finder, struct causes *causes)
{
    struct total_row *rows = finder->totals.rows;
    size_t count = finder->totals.count;
    if (count == 0)
        return;
    causes->all_count = count;
    for (size_t i = 0; i < count; i++)
        causes->all_ticks += rows[i].ticks;
    qsort_r(rows, count, sizeof *rows, compare_totals, finder);
    if (finder->query->max_causes > 0 && count > finder->query->max_causes)
        count = finder->query->max_causes;
    table_forget(&finder->totals);
    for (size_t i = 0; i < count; i++) {
        struct total_row row = rows[i];
        table_intern(&finder->totals, &row, NO_BUDGET); /* cannot fail after table_forget */
    }
}

static bool add_site(struct cause_finder *finder, uint32_t cause_id, struct call_site site, uint64_t ticks)
{
    uint32_t id = table_intern(&finder->sites, &(struct site_row){.key = {cause_id, site}}, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct site_row *row = table_row(&finder->sites, id);
    struct cause *cause = &finder->causes->rows[cause_id];
    row->ticks += ticks;
    if ((int32_t)site.line > 0) {
        if (!cause->first_line || site.line < cause->first_line)
            cause->first_line = site.line;
        if (site.line > cause->last_line)
            cause->last_line = site.line;
    }
    bool wins_tie =
        row->ticks == cause->hottest_ticks && call_site_compare(finder->profile, &site, &cause->hottest) < 0;
    if (row->ticks > cause->hottest_ticks || wins_tie) {
        cause->hottest = site;
        cause->hottest_ticks = row->ticks;
    }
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
    uint32_t id = table_find(&finder->totals, &key);
    if (id == NO_ID)
        return true;
    struct cause *cause = &finder->causes->rows[id];
    cause->lock = labels->lock.type;
    cause->state = labels->state;
    cause->site = key.site;
    cause->ticks += sample->ticks;
    if (ends_without_debug_data(finder->profile, sample->stack))
        cause->ticks_without_debug_data += sample->ticks;
    if (!owner_table_add(finder->owners, id, sample))
        return false;
    if (!parts_table_add(&finder->parts, id, AFTER, sample))
        return false;
    return add_site(finder, id, site, sample->ticks);
}

static void finish_cause(struct cause_finder *finder, uint32_t id)
{
    struct cause *cause = &finder->causes->rows[id];
    owner_table_find(finder->owners, id, cause->ticks, cause->owners);
    cause->parts = parts_table_find(&finder->parts, id);
    cause->pool = cause->parts.pools.largest[0].name;
    if (cause->site.function != NO_ID)
        cause->is_shared = has_several_callers(
            finder->call_sites, strings_text(&finder->profile->tree.names, cause->site.function));
}

static bool run_passes(struct cause_finder *finder, struct causes *causes)
{
    if (!visit_samples(finder, add_to_total))
        return false;
    keep_largest_totals(finder, causes);
    causes->rows = calloc((size_t)finder->totals.count + 1, sizeof *causes->rows);
    if (!causes->rows || !visit_samples(finder, add_details))
        return false;
    causes->count = finder->totals.count;
    for (uint32_t id = 0; id < causes->count; id++)
        finish_cause(finder, id);
    return true;
}

bool causes_find(struct causes *causes, const struct profile *profile, const struct call_sites *sites,
                 const struct cause_query *query)
{
    *causes = (struct causes){0};
    const struct side_source sources[SIDES] = {[AFTER] = {.sites = sites, .tick_value = 1}};
    struct owner_table own_owners;
    struct cause_finder finder = {
        .profile = profile,
        .call_sites = sites,
        .query = query,
        .causes = causes,
        .names = strings_empty(),
        .totals = EMPTY_TABLE(struct total_row, CAUSE_KEY_WORDS),
        .sites = EMPTY_TABLE(struct site_row, sizeof(struct site_key) / sizeof(uint32_t)),
        .parts = parts_table_empty(sources),
        .owners = query->owners ? query->owners : &own_owners,
    };
    bool ok = query->owners || owner_table_init(&own_owners, sources);
    if (ok)
        ok = run_passes(&finder, causes);
    strings_clear(&finder.names);
    table_clear(&finder.totals);
    table_clear(&finder.sites);
    parts_table_clear(&finder.parts);
    if (query->owners)
        owner_table_restart(query->owners);
    else
        owner_table_clear(&own_owners);
    return ok;
}

bool is_sample_of_cause(const struct cause *cause, const struct sample *sample, struct call_site site)
{
    site = cause_site(sample->labels.state, site);
    if (sample->labels.state != cause->state || memcmp(&site, &cause->site, sizeof site) != 0)
        return false;
    const char *lock = sample->labels.lock.type;
    return lock && cause->lock ? strcmp(lock, cause->lock) == 0 : lock == cause->lock;
}

void causes_clear(struct causes *causes)
{
    free(causes->rows);
    *causes = (struct causes){0};
}
