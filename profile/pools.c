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

void profile_add_filtered_out(struct profile *profile, const char *pool, bool comes_back, uint64_t ticks)
{
    struct pool_row *row = intern_pool(profile, pool);
    if (!row)
        return;
    if (comes_back)
        row->facts.filtered_out_ticks += ticks;
    else
        row->facts.left_filter_ticks += ticks;
}

void profile_add_cpu(struct profile *profile, const char *pool, int64_t ran_ns, int64_t queued_ns)
{
    struct pool_row *row = intern_pool(profile, pool);
    if (!row)
        return;
    row->facts.ran_ns += ran_ns;
    row->facts.queued_ns += queued_ns;
}

static const struct pool_row *find_pool(const struct profile *profile, const char *pool)
{
    uint32_t name = strings_find(&profile->labels[LABELS_POOL].names, pool);
    uint32_t id = table_find(&profile->pools, &name);
    return id == NO_ID ? NULL : table_row(&profile->pools, id);
}

const char *profile_home_of_pool(const struct profile *profile, const char *pool)
{
    const struct pool_row *row = find_pool(profile, pool);
    return row && row->home != NO_ID ? strings_text(&profile->labels[LABELS_POOL].names, row->home) : NULL;
}

struct pool_facts profile_facts_of_row(const struct profile *profile, const struct pool_row *row)
{
    if (!profile->window.sample_ticks)
        return row->facts;
    double part = profile->window.part;
    return (struct pool_facts){
        .filtered_out_ticks = (uint64_t)((double)row->facts.filtered_out_ticks * part),
        .left_filter_ticks = (uint64_t)((double)row->facts.left_filter_ticks * part),
        .ran_ns = (int64_t)((double)row->facts.ran_ns * part),
        .queued_ns = (int64_t)((double)row->facts.queued_ns * part),
    };
}

struct pool_facts profile_facts_of_pool(const struct profile *profile, const char *home)
{
    const struct pool_row *row = find_pool(profile, home);
    return row ? profile_facts_of_row(profile, row) : (struct pool_facts){0};
}
