/* Tells the pools that serve requests from those that do a server's housekeeping. A pool with several kinds
 * of boundary has a role for each. */
#pragma once

#include "base/memory/string_table.h"
#include "profile/request/kinds.h"

enum pool_role {
    ROLE_SERVES,
    ROLE_MINOR,        /* it has tasks, but few or short ones beside those of the other pools */
    ROLE_HOUSEKEEPING, /* its tasks are periodic or rare, or are loops that run for most of the time */
};

struct pool_roles {
    struct string_table names;
    struct intern_table pools;
    bool some_pool_serves;
};

/* False if memory is short. Either way, *roles must be cleared. */
bool pool_roles_find(struct pool_roles *roles, const struct profile *profile);
void pool_roles_clear(struct pool_roles *roles);

enum pool_role role_of_pool(const struct pool_roles *roles, const char *pool, enum request_boundary boundary);

/* Whether the stack is that of a task which a scheduler runs again and again. */
bool is_periodic_stack(const struct profile *profile, uint32_t stack);
