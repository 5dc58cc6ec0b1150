/* Gives the pools of a profile other names. Pools that get the same name become one. */
#pragma once

#include "profile/profile.h"

struct pool_renamer {
    const void *context;
    /* thread is NULL if it is not known. Returns a string to be freed, or NULL if memory is short. */
    char *(*new_name)(const void *context, const char *thread, const char *pool);
};

/* Renames the pools of samples, their homes and the pools of lock owners. If a name changes, frees *profile
 * and puts a new one in its place. False, with err set and *profile unchanged, if memory is short. */
bool pools_rename(struct profile **profile, const struct pool_renamer *renamer, struct error *err);
