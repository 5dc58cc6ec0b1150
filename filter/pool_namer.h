/* Gives the name of a thread's pool. Immutable, so any thread may ask; not signal-safe. */
#pragma once

#include "base/error.h"

struct pool_namer;

/* group is a regex whose first capture is the pool's name, or NULL. Keeps no pointer to group. NULL, with err
 * set, if the regex does not compile or has no capture. */
struct pool_namer *pool_namer_new(const char *group, struct error *err);
void pool_namer_free(struct pool_namer *namer); /* accepts NULL */

/* Returns group's capture. Without one, returns thread_name with its last run of digits replaced by '*', so
 * that "pool-2-thread-17" gives "pool-2-thread-*". The caller frees the result. NULL if memory is short. */
char *pool_namer_name(const struct pool_namer *namer, const char *thread_name);
