#include "profile/request/pool_roles.h"

#include <string.h>

#include "profile/model.h"

/* Housekeeping has fewer finished tasks than that, or tasks that take this share of the recording each. */
#define MIN_FINISHED_TASKS 10
#define LOOP_SHARE 0.25
/* A minor pool has less than that share of the time of all requests, or of the most frequent pool's count. */
#define MIN_TIME_SHARE 0.02
#define MIN_COUNT_SHARE 0.1

enum { LOOKS_AT_POOL = 8 };

struct role_row {
    uint32_t name, boundary; /* the key */
    float finished, finished_ticks;
    uint8_t looks, periodic; /* at its first few kept requests */
    uint8_t role;
    bool serves_in_recording; /* of which the profile is a window */
    bool has_long_task;       /* one that fills the window, but not the recording */
};

static struct role_row *row_of(const struct pool_roles *roles, const char *pool,
                               enum request_boundary boundary)
{
    struct role_row key = {.name = strings_find(&roles->names, pool), .boundary = boundary};
    uint32_t id = table_find(&roles->pools, &key);
    return id == NO_ID ? NULL : table_row(&roles->pools, id);
}

static bool count_requests(struct pool_roles *roles, const struct profile *profile)
{
    struct latency_row counts;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &counts);) {
        struct role_row key = {.name = strings_intern(&roles->names, counts.pool, NO_BUDGET),
                               .boundary = counts.boundary};
        uint32_t id = key.name == NO_ID ? NO_ID : table_intern(&roles->pools, &key, NO_BUDGET);
        if (id == NO_ID)
            return false;
        struct role_row *row = table_row(&roles->pools, id);
        row->finished += (float)counts.unseen;
        if (!(counts.flags & LATENCY_IS_OPEN)) {
            row->finished += (float)counts.count;
            row->finished_ticks += (float)counts.ticks;
        }
    }
    return true;
}

bool is_periodic_stack(const struct profile *profile, uint32_t stack)
{
    for (; stack != STACK_ROOT; stack = node_at(profile, stack)->parent) {
        const char *function = function_at(profile, stack);
        if (strcmp(function, "java.util.concurrent.FutureTask.runAndReset") == 0 ||
            strcmp(function, "java.util.TimerThread.mainLoop") == 0)
            return true;
    }
    return false;
}

static void look_at_requests(const struct pool_roles *roles, const struct profile *profile)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        struct role_row *row = row_of(roles, request_pool(profile, &request), request.boundary);
        if (!row)
            continue;
        if (request.flags & REQUEST_OF_SERVING_POOL)
            row->serves_in_recording = true;
        if (request.boundary == BOUNDARY_TASK && request.flags & REQUEST_BEGAN_LATE &&
            request.first_tick <= 0)
            row->has_long_task = true;
        if (row->looks == LOOKS_AT_POOL)
            continue;
        row->looks++;
        if (is_periodic_stack(profile, request.steps[request.step_count / 2].stack))
            row->periodic++;
    }
}

static bool is_periodic(const struct role_row *row)
{
    return row->periodic > row->looks / 2;
}

static bool surely_serves(const struct role_row *row)
{
    return is_server_boundary(row->boundary) || row->serves_in_recording;
}

static bool is_housekeeping(const struct role_row *row, const struct profile *profile)
{
    double loop_ticks = LOOP_SHARE * (double)duration_in_ticks(&profile->times);
    /* In a window of a few seconds, any task may take that share. */
    bool are_loops = row->boundary != BOUNDARY_TASK && row->finished_ticks > loop_ticks * row->finished;
    return !surely_serves(row) && (row->finished < MIN_FINISHED_TASKS || is_periodic(row) || are_loops);
}

static void give_roles(struct pool_roles *roles, const struct profile *profile)
{
    struct role_row *rows = roles->pools.rows;
    double all_ticks = 0;
    for (uint32_t id = 0; id < roles->pools.count; id++) {
        if (is_housekeeping(&rows[id], profile))
            rows[id].role = ROLE_HOUSEKEEPING;
        else
            all_ticks += rows[id].finished_ticks;
    }
    double max_count = 0;
    for (uint32_t id = 0; id < roles->pools.count; id++) {
        const struct role_row *row = &rows[id];
        if (row->role == ROLE_SERVES && row->finished_ticks >= MIN_TIME_SHARE * all_ticks &&
            row->finished > max_count)
            max_count = row->finished;
    }
    for (uint32_t id = 0; id < roles->pools.count; id++) {
        struct role_row *row = &rows[id];
        bool is_small =
            row->finished_ticks < MIN_TIME_SHARE * all_ticks || row->finished < MIN_COUNT_SHARE * max_count;
        if (row->role == ROLE_SERVES && is_small && !surely_serves(row))
            row->role = ROLE_MINOR;
        if (row->role == ROLE_SERVES)
            roles->some_pool_serves = true;
    }
}

/* A pool that is stalled finishes nothing in the last few seconds, and `top` knows no more than those. */
static void promote_stalled_pools(struct pool_roles *roles)
{
    struct role_row *rows = roles->pools.rows;
    for (uint32_t id = 0; id < roles->pools.count; id++) {
        if (rows[id].has_long_task && !is_periodic(&rows[id])) {
            rows[id].role = ROLE_SERVES;
            roles->some_pool_serves = true;
        }
    }
}

bool pool_roles_find(struct pool_roles *roles, const struct profile *profile)
{
    *roles = (struct pool_roles){.names = strings_empty(), .pools = EMPTY_TABLE(struct role_row, 2)};
    if (!count_requests(roles, profile))
        return false;
    look_at_requests(roles, profile);
    give_roles(roles, profile);
    if (!roles->some_pool_serves)
        promote_stalled_pools(roles);
    return true;
}

void pool_roles_clear(struct pool_roles *roles)
{
    strings_clear(&roles->names);
    table_clear(&roles->pools);
}

enum pool_role role_of_pool(const struct pool_roles *roles, const char *pool, enum request_boundary boundary)
{
    const struct role_row *row = row_of(roles, pool, boundary);
    return row ? row->role : ROLE_MINOR;
}
