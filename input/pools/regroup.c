#include "input/pools/regroup.h"

#include <stdlib.h>
#include <string.h>

#include "filter/pool_name.h"
#include "input/pools/rename.h"
#include "profile/model.h"
#include "profile/small_pools.h"

struct joining {
    const struct profile *profile;
    struct pool_joins *joins;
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

static char *join_small_pool(const void *context, const char *thread, const char *pool)
{
    (void)thread;
    const struct joining *joining = context;
    return strdup(pool_joined_name(joining->joins, joining->profile, pool));
}

bool pools_regroup_by_default(struct profile **profile, struct error *err)
{
    return pools_rename(profile, &(struct pool_renamer){.new_name = apply_default_rule}, err);
}

bool pools_join_small(struct profile **profile, struct error *err)
{
    struct joining joining = {.profile = *profile, .joins = pool_joins_find(*profile, err)};
    if (!joining.joins)
        return false;
    bool ok = pools_rename(profile, &(struct pool_renamer){&joining, join_small_pool}, err);
    pool_joins_free(joining.joins);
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
