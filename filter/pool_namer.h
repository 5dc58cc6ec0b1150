/* Gives the name of a thread's pool. Immutable, so any thread may ask; not signal-safe. */
#pragma once

#include "base/error.h"

struct pool_namer;

/* group is a regex whose first capture is the pool's name, or NULL. Keeps no pointer to group. NULL, with err
 * set, if the regex does not compile or has no capture. */
struct pool_namer *pool_namer_new(const char *group, struct error *err);
void pool_namer_free(struct pool_namer *namer); /* accepts NULL */

/* Returns group's capture, or without one what pool_name_from_thread gives. The caller frees the result. NULL
 * if memory is short. */
char *pool_namer_name(const struct pool_namer *namer, const char *thread_name);

/* The new pool of a sample that was already recorded. thread_name is NULL if it is not known. Returns group's
 * capture in thread_name or else in pool_name, where a '*' also matches as a digit; without one, a copy of
 * pool_name. The caller frees the result. NULL if memory is short. */
char *pool_namer_regroup(const struct pool_namer *namer, const char *thread_name, const char *pool_name);
