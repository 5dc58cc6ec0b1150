/* What a profile knows of its pools beside their ticks. */
#include "profile/model.h"

static uint32_t intern_name(struct profile *profile, const char *name)
{
    return strings_intern(&profile->labels[LABELS_POOL].names, name, budget_for_stacks(profile));
}

/* NULL if it does not fit. */
static struct pool_row *intern_pool(struct profile *profile, const char *pool)
{
    struct pool_row row = {.name = intern_name(profile, pool), .home = NO_ID};
    if (row.name == NO_ID)
        return NULL;
    uint32_t id = table_intern(&profile->pools, &row, budget_for_stacks(profile));
    return id == NO_ID ? NULL : table_row(&profile->pools, id);
}

void profile_set_home(struct profile *profile, const char *pool, const char *home)
{
    struct pool_row *row = intern_pool(profile, pool);
    if (row)
        row->home = intern_name(profile, home);
}

void pool_facts_add(struct pool_facts *sum, const struct pool_facts *facts)
{
    sum->filtered_out_ticks += facts->filtered_out_ticks;
    sum->left_filter_ticks += facts->left_filter_ticks;
    sum->ran_ns += facts->ran_ns;
    sum->queued_ns += facts->queued_ns;
    sum->evidence |= facts->evidence;
}

void profile_add_facts(struct profile *profile, const char *pool, const struct pool_facts *facts)
{
    struct pool_row *row = intern_pool(profile, pool);
    if (row)
        pool_facts_add(&row->facts, facts);
}

void profile_add_filtered_out(struct profile *profile, const char *pool, bool comes_back, uint64_t ticks)
{
    if (comes_back)
        profile_add_facts(profile, pool, &(struct pool_facts){.filtered_out_ticks = ticks});
    else
        profile_add_facts(profile, pool, &(struct pool_facts){.left_filter_ticks = ticks});
}

void profile_add_cpu(struct profile *profile, const char *pool, int64_t ran_ns, int64_t queued_ns)
{
    profile_add_facts(profile, pool, &(struct pool_facts){.ran_ns = ran_ns, .queued_ns = queued_ns});
}

void profile_add_evidence(struct profile *profile, const char *pool, unsigned evidence)
{
    profile_add_facts(profile, pool, &(struct pool_facts){.evidence = evidence});
}

static const struct pool_row *find_pool(const struct profile *profile, const char *pool)
{
    uint32_t name = strings_find(&profile->labels[LABELS_POOL].names, pool);
    uint32_t id = table_find(&profile->pools, &name);
    return id == NO_ID ? NULL : table_row(&profile->pools, id);
}

uint32_t profile_name_index(const struct profile *profile, const char *name)
{
    const struct string_table *pool_names = &profile->labels[LABELS_POOL].names;
    uint32_t id = strings_find(pool_names, name);
    if (id != NO_ID)
        return id;
    id = strings_find(&profile->labels[LABELS_DETAILED].names, name);
    return id == NO_ID ? NO_ID : pool_names->index.count + id;
}

bool profile_knows_name(const struct profile *profile, const char *name)
{
    return profile_name_index(profile, name) != NO_ID;
}

const char *pool_joined_name(const struct pool_joins *joins, const struct profile *profile, const char *pool)
{
    if (!pool || joins->pools.count == 0)
        return pool;
    uint32_t name = profile_name_index(profile, pool);
    uint32_t id = table_find(&joins->pools, &name);
    if (id == NO_ID)
        return pool;
    const struct pool_join *join = table_row(&joins->pools, id);
    return strings_text(&joins->names, join->joined);
}

const char *profile_home_of_pool(const struct profile *profile, const char *pool)
{
    const struct pool_row *row = find_pool(profile, pool);
    return row && row->home != NO_ID ? strings_text(&profile->labels[LABELS_POOL].names, row->home) : NULL;
}

struct pool_facts pool_facts_of_part(struct pool_facts facts, double part)
{
    if (part >= 1)
        return facts;
    return (struct pool_facts){
        .filtered_out_ticks = (uint64_t)((double)facts.filtered_out_ticks * part),
        .left_filter_ticks = (uint64_t)((double)facts.left_filter_ticks * part),
        .evidence = facts.evidence | (facts.filtered_out_ticks > 0 ? POOL_PRORATED : 0),
    };
}

struct pool_facts profile_facts_of_row(const struct profile *profile, const struct pool_row *row)
{
    return pool_facts_of_part(row->facts, profile->window.sample_ticks ? profile->window.part : 1);
}

struct pool_facts profile_facts_of_pool(const struct profile *profile, const char *home)
{
    uint32_t joined = profile->joins ? strings_find(&profile->joins->names, home) : NO_ID;
    if (joined != NO_ID)
        return profile->joins->facts[joined];
    const struct pool_row *row = find_pool(profile, home);
    return row ? profile_facts_of_row(profile, row) : (struct pool_facts){0};
}
