#include "profile/small_pools.h"

#include <stdlib.h>
#include <string.h>

#include "filter/pool_name.h"
#include "profile/model.h"

enum { MIN_THREADS_OF_ONE_POOL = 3, MIN_DISTINCT_POOLS = 10 };

struct pool_size {
    uint32_t name;      /* the key: see profile_name_index */
    uint32_t family;    /* an id in pool_census.family_names */
    const char *text;   /* in the profile, as is thread */
    const char *thread; /* the name of its only thread; NULL if it has several or they are not known */
    uint64_t ticks, busy_ticks;
};

/* The pools that have the same name without their numbers. */
struct pool_family {
    uint32_t name; /* the key, and also the row's id */
    /* Pools of one thread. Busy ones are counted apart, so that one stuck executor is not lost among hundreds
     * of idle ones. */
    uint32_t busy_pools, idle_pools;
    bool numbers_name_pools; /* as a name shows, or a pool of several threads */
};

struct pool_census {
    uint64_t duration_ticks; /* 0 if it is not known */
    struct string_table family_names;
    struct intern_table pools;    /* struct pool_size */
    struct intern_table families; /* struct pool_family */
};

static bool count_sample(struct pool_census *census, const struct profile *profile,
                         const struct sample *sample)
{
    const char *thread = sample->labels.thread;
    struct pool_size key = {.name = profile_name_index(profile, sample->labels.pool),
                            .text = sample->labels.pool,
                            .thread = thread};
    uint32_t id = table_intern(&census->pools, &key, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct pool_size *pool = table_row(&census->pools, id);
    if (pool->thread != thread) /* names of threads are interned in one table */
        pool->thread = NULL;
    pool->ticks += sample->ticks;
    pool->busy_ticks += sample->labels.idle ? 0 : sample->ticks;
    return true;
}

/* A pool of several threads that lived for only a part of the recording counts too. */
static bool has_one_thread(const struct pool_census *census, const struct pool_size *pool)
{
    return pool->thread || 2 * pool->ticks < 3 * census->duration_ticks;
}

static bool is_busy(const struct pool_census *census, const struct pool_size *pool)
{
    return 2 * pool->busy_ticks > max_u64(pool->ticks, census->duration_ticks);
}

static bool add_to_family(struct pool_census *census, struct pool_size *pool)
{
    char *name = strdup(pool->text);
    if (!name)
        return false;
    pool_name_remove_numbers(name);
    pool->family = strings_intern(&census->family_names, name, NO_BUDGET);
    free(name);
    struct pool_family key = {.name = pool->family};
    if (pool->family == NO_ID || table_intern(&census->families, &key, NO_BUDGET) == NO_ID)
        return false;
    struct pool_family *family = table_row(&census->families, pool->family);
    if (!has_one_thread(census, pool) || pool_name_is_numbered(pool->text))
        family->numbers_name_pools = true;
    if (has_one_thread(census, pool) && is_busy(census, pool))
        family->busy_pools++;
    else if (has_one_thread(census, pool))
        family->idle_pools++;
    return true;
}

static bool take_census(struct pool_census *census, const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);)
        if (strchr(sample.labels.pool, '*') && !count_sample(census, profile, &sample))
            return false;
    for (uint32_t id = 0; id < census->pools.count; id++)
        if (!add_to_family(census, table_row(&census->pools, id)))
            return false;
    return true;
}

static bool is_joined(const struct pool_census *census, const struct pool_size *pool)
{
    const struct pool_family *family = table_row(&census->families, pool->family);
    if (!family->numbers_name_pools)
        return family->busy_pools + family->idle_pools >= MIN_THREADS_OF_ONE_POOL;
    uint32_t similar_pools = is_busy(census, pool) ? family->busy_pools : family->idle_pools;
    return has_one_thread(census, pool) && similar_pools >= MIN_DISTINCT_POOLS;
}

static bool add_joins(struct pool_joins *joins, const struct pool_census *census)
{
    for (uint32_t id = 0; id < census->pools.count; id++) {
        const struct pool_size *pool = table_row(&census->pools, id);
        if (!is_joined(census, pool))
            continue;
        const char *name = strings_text(&census->family_names, pool->family);
        struct pool_join join = {.name = pool->name,
                                 .joined = strings_intern(&joins->names, name, NO_BUDGET)};
        if (join.joined == NO_ID || table_intern(&joins->pools, &join, NO_BUDGET) == NO_ID)
            return false;
    }
    return true;
}

static bool sum_facts(struct pool_joins *joins, const struct profile *profile)
{
    joins->facts = calloc((size_t)joins->names.index.count + 1, sizeof *joins->facts);
    if (!joins->facts)
        return false;
    for (uint32_t id = 0; id < profile->pools.count; id++) {
        const struct pool_row *row = table_row(&profile->pools, id);
        const char *pool = strings_text(&profile->labels[LABELS_POOL].names, row->name);
        uint32_t joined = strings_find(&joins->names, pool_joined_name(joins, profile, pool));
        struct pool_facts facts = profile_facts_of_row(profile, row);
        if (joined != NO_ID)
            pool_facts_add(&joins->facts[joined], &facts);
    }
    return true;
}

static bool fill_joins(struct pool_joins *joins, const struct profile *profile)
{
    *joins = (struct pool_joins){.names = strings_empty(), .pools = EMPTY_TABLE(struct pool_join, 1)};
    struct pool_census census = {
        .duration_ticks = duration_in_ticks(&profile->times),
        .family_names = strings_empty(),
        .pools = EMPTY_TABLE(struct pool_size, 1),
        .families = EMPTY_TABLE(struct pool_family, 1),
    };
    bool ok = take_census(&census, profile);
    if (ok)
        ok = add_joins(joins, &census);
    strings_clear(&census.family_names);
    table_clear(&census.pools);
    table_clear(&census.families);
    if (!ok)
        return false;
    return sum_facts(joins, profile);
}

struct pool_joins *pool_joins_find(const struct profile *profile, struct error *err)
{
    struct pool_joins *joins = malloc(sizeof *joins);
    if (joins && fill_joins(joins, profile))
        return joins;
    pool_joins_free(joins);
    fail(err, "out of memory for the names of pools");
    return NULL;
}

void profile_use_joins(struct profile *profile, const struct pool_joins *joins)
{
    profile->joins = joins;
}

void pool_joins_free(struct pool_joins *joins)
{
    if (!joins)
        return;
    strings_clear(&joins->names);
    table_clear(&joins->pools);
    free(joins->facts);
    free(joins);
}
