#include "input/pools/regroup.h"

#include <stdlib.h>
#include <string.h>

#include "filter/pool_name.h"
#include "input/pools/rename.h"
#include "profile/model.h"

enum { MIN_JOINED_POOLS = 10 };

/* Texts are ids in struct pool_census.names. */
struct pool_size {
    uint32_t name;
    uint32_t family; /* the name without its numbers */
    uint32_t thread; /* the name of the first thread, or NO_ID */
    bool has_one_thread_name;
    uint64_t ticks, busy_ticks;
};

/* Busy pools are counted apart, so that one stuck executor is not lost among hundreds of idle ones. */
struct pool_family {
    uint32_t name;
    uint32_t is_busy;
    uint32_t pools; /* those of one thread */
};

struct pool_census {
    uint64_t duration_ticks; /* 0 if it is not known */
    struct string_table names;
    struct intern_table pools;    /* struct pool_size, by name */
    struct intern_table families; /* struct pool_family, by name and is_busy */
};

static char *apply_default_rule(const void *context, const char *thread, const char *pool)
{
    (void)context;
    (void)thread;
    char *name = strdup(pool);
    if (name && strchr(name, '*'))
        pool_name_from_thread(name);
    return name;
}

static uint32_t intern_family(struct pool_census *census, const char *pool)
{
    char *name = strdup(pool);
    if (!name)
        return NO_ID;
    pool_name_remove_numbers(name);
    uint32_t id = strings_intern(&census->names, name, NO_BUDGET);
    free(name);
    return id;
}

static bool count_sample(struct pool_census *census, const struct sample *sample)
{
    const char *thread = sample->labels.thread;
    struct pool_size key = {
        .name = strings_intern(&census->names, sample->labels.pool, NO_BUDGET),
        .family = NO_ID,
        .thread = thread ? strings_intern(&census->names, thread, NO_BUDGET) : NO_ID,
        .has_one_thread_name = thread != NULL,
    };
    if (key.name == NO_ID || (thread && key.thread == NO_ID))
        return false;
    uint32_t id = table_intern(&census->pools, &key, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct pool_size *pool = table_row(&census->pools, id);
    pool->has_one_thread_name &= pool->thread == key.thread;
    pool->ticks += sample->ticks;
    pool->busy_ticks += sample->labels.idle ? 0 : sample->ticks;
    if (pool->family == NO_ID)
        pool->family = intern_family(census, sample->labels.pool);
    return pool->family != NO_ID;
}

/* A pool of several threads that lived for only a part of the recording counts too. */
static bool has_one_thread(const struct pool_census *census, const struct pool_size *pool)
{
    return pool->has_one_thread_name || 2 * pool->ticks < 3 * census->duration_ticks;
}

static struct pool_family family_of(const struct pool_census *census, const struct pool_size *pool)
{
    bool is_busy = 2 * pool->busy_ticks > max_u64(pool->ticks, census->duration_ticks);
    return (struct pool_family){.name = pool->family, .is_busy = is_busy};
}

static bool take_census(struct pool_census *census, const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);)
        if (strchr(sample.labels.pool, '*') && !count_sample(census, &sample))
            return false;
    for (uint32_t i = 0; i < census->pools.count; i++) {
        const struct pool_size *pool = table_row(&census->pools, i);
        struct pool_family family = family_of(census, pool);
        uint32_t id = table_intern(&census->families, &family, NO_BUDGET);
        if (id == NO_ID)
            return false;
        ((struct pool_family *)table_row(&census->families, id))->pools += has_one_thread(census, pool);
    }
    return true;
}

static char *join_small_pool(const void *context, const char *thread, const char *name)
{
    (void)thread;
    const struct pool_census *census = context;
    uint32_t id = table_find(&census->pools, &(struct pool_size){.name = strings_find(&census->names, name)});
    const struct pool_size *pool = id == NO_ID ? NULL : table_row(&census->pools, id);
    if (!pool || !has_one_thread(census, pool))
        return strdup(name);
    struct pool_family key = family_of(census, pool);
    const struct pool_family *family = table_row(&census->families, table_find(&census->families, &key));
    return strdup(family->pools >= MIN_JOINED_POOLS ? strings_text(&census->names, family->name) : name);
}

bool pools_regroup_by_default(struct profile **profile, struct error *err)
{
    if (!pools_rename(profile, &(struct pool_renamer){.new_name = apply_default_rule}, err))
        return false;
    struct pool_census census = {
        .duration_ticks = duration_in_ticks(&(*profile)->times),
        .names = strings_empty(),
        .pools = EMPTY_TABLE(struct pool_size, 1),
        .families = EMPTY_TABLE(struct pool_family, 2),
    };
    bool ok = take_census(&census, *profile);
    if (ok)
        ok = pools_rename(profile, &(struct pool_renamer){&census, join_small_pool}, err);
    else
        fail(err, "out of memory for the names of pools");
    strings_clear(&census.names);
    table_clear(&census.pools);
    table_clear(&census.families);
    return ok;
}

static char *apply_group(const void *namer, const char *thread, const char *pool)
{
    return pool_namer_regroup(namer, thread, pool);
}

bool pools_regroup(struct profile **profile, const struct pool_namer *namer, struct error *err)
{
    return pools_rename(profile, &(struct pool_renamer){namer, apply_group}, err);
}
