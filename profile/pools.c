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

void profile_add_facts(struct profile *profile, const char *pool, const struct pool_facts *facts)
{
    struct pool_row *row = intern_pool(profile, pool);
    if (!row)
        return;
    row->facts.filtered_out_ticks += facts->filtered_out_ticks;
    row->facts.left_filter_ticks += facts->left_filter_ticks;
    row->facts.ran_ns += facts->ran_ns;
    row->facts.queued_ns += facts->queued_ns;
    row->facts.evidence |= facts->evidence;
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

bool profile_knows_name(const struct profile *profile, const char *name)
{
    return strings_find(&profile->labels[LABELS_POOL].names, name) != NO_ID ||
           strings_find(&profile->labels[LABELS_DETAILED].names, name) != NO_ID;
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
    const struct pool_row *row = find_pool(profile, home);
    return row ? profile_facts_of_row(profile, row) : (struct pool_facts){0};
}
