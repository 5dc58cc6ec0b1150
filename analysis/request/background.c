#include "analysis/request/background.h"

#include <string.h>

#include "profile/model.h"

/* A pool of tasks is in the background with fewer finished tasks than the first number, with less than that
 * share of the time of all requests, or with less than that share of the count of the most frequent pool. */
#define MIN_FINISHED_TASKS 10
#define MIN_TIME_SHARE 0.02
#define MIN_COUNT_SHARE 0.1

enum { LOOKS_AT_POOL = 8 };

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

/* Judges by the first few of the pool's kept requests. */
static bool runs_periodic_tasks(const struct latency *pool, const struct profile *profile)
{
    int looks = 0;
    int periodic = 0;
    struct request request;
    for (size_t cursor = 0;
         looks < LOOKS_AT_POOL && profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        if (request.boundary != pool->boundary || strcmp(request_pool(profile, &request), pool->pool) != 0)
            continue;
        looks++;
        periodic += is_periodic_stack(profile, request.steps[request.step_count / 2].stack);
    }
    return periodic > looks / 2;
}

void mark_background_pools(struct latency *pools, size_t count, const struct profile *profile)
{
    if (profile_is_of_requests(profile)) /* the user has asked for just these */
        return;
    double all_ticks = 0;
    for (struct latency *pool = pools; pool < pools + count; pool++) {
        if (!is_server_boundary(pool->boundary))
            pool->is_background =
                pool->count - pool->open < MIN_FINISHED_TASKS || runs_periodic_tasks(pool, profile);
        if (!pool->is_background)
            all_ticks += pool->ticks;
    }
    double max_count = 0;
    for (const struct latency *pool = pools; pool < pools + count; pool++)
        if (!pool->is_background && pool->ticks >= MIN_TIME_SHARE * all_ticks && pool->count > max_count)
            max_count = pool->count;
    for (struct latency *pool = pools; pool < pools + count; pool++) {
        bool is_small = pool->ticks < MIN_TIME_SHARE * all_ticks || pool->count < MIN_COUNT_SHARE * max_count;
        if (is_small && !is_server_boundary(pool->boundary))
            pool->is_background = true;
    }
}
