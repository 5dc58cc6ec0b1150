/* Gives each kept request a lane, which is a thread in the viewer. */
#pragma once

#include "profile/request/request.h"

struct laned_request {
    size_t cursor;      /* with which profile_next_request gives it */
    const char *thread; /* or the pool, if the thread has no name */
    int64_t first_tick;
    uint32_t source;
    uint32_t process; /* from 1, for each source */
    uint32_t lane;    /* from 1 */
    bool begins_lane;
};

/* The caller frees the result, which is sorted by source, thread and time. Threads may share a name, so
 * requests that overlap get further lanes of that name. NULL if memory is short. */
struct laned_request *lanes_assign(const struct profile *profile, size_t *count);
