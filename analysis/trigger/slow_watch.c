#include "analysis/trigger/slow_watch.h"

#include <string.h>

#include "analysis/pool/task_stacks.h"
#include "profile/request/pool_roles.h"
#include "profile/wait/chain.h"

#define MEMORY_NS (60 * NS_PER_S) /* counts fade over about this time */

/* Of the requests that a pool has finished in that time without being slow. */
enum {
    MIN_STEADY_COUNT = 10,  /* its threads do one piece of work after another, so a long one is a slow one */
    MIN_SERVER_COUNT = 300, /* it is what the JVM is there for, so the rare tasks of other pools are jobs */
};

enum { MAX_GROUPS = 64 };

struct pool_count {
    uint32_t key[2];
    double finished;
    bool is_server;
};

/* The slow requests of one pool and endpoint. */
struct slow_group {
    uint64_t key;
    double count;
    struct request slowest;
};

struct slow_watch slow_watch_empty(int64_t min_ns)
{
    return (struct slow_watch){.min_ns = min_ns, .pools = EMPTY_TABLE(struct pool_count, 2)};
}

void slow_watch_clear(struct slow_watch *watch)
{
    table_clear(&watch->pools);
}

static struct pool_count empty_count(const char *pool)
{
    uint64_t key = key_with_text(TRIGGER_SLOWER_THAN, pool);
    return (struct pool_count){.key = {(uint32_t)key, (uint32_t)(key >> 32)}};
}

static bool fade_counts(struct slow_watch *watch, int64_t window_ns)
{
    struct intern_table faded = EMPTY_TABLE(struct pool_count, 2);
    bool ok = true;
    for (uint32_t id = 0; id < watch->pools.count; id++) {
        struct pool_count count = *(const struct pool_count *)table_row(&watch->pools, id);
        count.finished *= (double)MEMORY_NS / (double)(MEMORY_NS + window_ns);
        if (count.finished >= 0.5 && table_intern(&faded, &count, NO_BUDGET) == NO_ID)
            ok = false;
    }
    table_clear(&watch->pools);
    watch->pools = faded;
    return ok;
}

/* A length may be up to one tick too long. */
static bool is_slow(const struct slow_watch *watch, const struct profile *profile, uint32_t ticks)
{
    return ((int64_t)ticks - 1) * profile->times.interval_ns >= watch->min_ns;
}

static bool count_requests(struct slow_watch *watch, const struct profile *profile)
{
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);) {
        if (row.flags & LATENCY_IS_OPEN || is_slow(watch, profile, row.max_ticks))
            continue;
        struct pool_count empty = empty_count(row.pool);
        uint32_t id = table_intern(&watch->pools, &empty, NO_BUDGET);
        if (id == NO_ID)
            return false;
        struct pool_count *count = table_row(&watch->pools, id);
        count->finished += row.count + row.unseen;
        count->is_server |= row.boundary == BOUNDARY_HTTP || count->finished >= MIN_SERVER_COUNT;
    }
    watch->has_server = false;
    for (uint32_t id = 0; id < watch->pools.count; id++)
        watch->has_server |= ((const struct pool_count *)table_row(&watch->pools, id))->is_server;
    return true;
}

static bool works_steadily(const struct slow_watch *watch, const char *pool)
{
    struct pool_count empty = empty_count(pool);
    uint32_t id = table_find(&watch->pools, &empty);
    return id != NO_ID &&
           ((const struct pool_count *)table_row(&watch->pools, id))->finished >= MIN_STEADY_COUNT;
}

static const struct request_step *longest_step(const struct request *request)
{
    const struct request_step *longest = request->steps;
    for (const struct request_step *step = request->steps; step < request->steps + request->step_count;
         step++)
        if (step->ticks > longest->ticks)
            longest = step;
    return longest;
}

static bool is_awaited(const struct slow_watch *watch, const struct profile *profile,
                       const struct request *request)
{
    if (request->boundary == BOUNDARY_HTTP)
        return true;
    uint32_t stack = longest_step(request)->stack;
    if (is_periodic_stack(profile, stack))
        return false;
    if (request->boundary == BOUNDARY_TRACE || works_steadily(watch, request_pool(profile, request)))
        return true;
    return request->boundary == BOUNDARY_TASK && !watch->has_server && runs_finite_task(profile, stack);
}

static bool has_same_trace(const struct request *a, const struct request *b)
{
    const char *id = a->texts[REQUEST_TRACE_ID];
    return id && b->texts[REQUEST_TRACE_ID] && strcmp(id, b->texts[REQUEST_TRACE_ID]) == 0;
}

/* Whether the request's longest step may be a wait for the other request. A chain names only the pool, and a
 * wait on a latch or a queue not even that. */
static bool may_wait_for(const struct profile *profile, const struct request *request,
                         const struct request *other)
{
    struct sample step;
    request_step_read(profile, longest_step(request), &step);
    struct chain chain;
    chain_of(profile, &step.labels, &chain);
    for (size_t i = 0; i < chain.count; i++)
        if (strcmp(chain.hops[i].target.owner_pool, request_pool(profile, other)) == 0)
            return true;
    bool began_earlier = request->first_tick <= other->first_tick;
    return chain.count == 0 && step.labels.state == STATE_WAITING && began_earlier;
}

static bool is_downstream_of(const struct profile *profile, const struct request *task,
                             const struct request *request)
{
    if (has_same_trace(task, request) && task->first_tick != request->first_tick)
        return task->first_tick > request->first_tick;
    return may_wait_for(profile, request, task) && !may_wait_for(profile, task, request);
}

/* The reason should name what a user waits for: an HTTP request rather than a task, and a request rather than
 * the tasks that it waits for, although those may be many more. */
static int rank_of(const struct profile *profile, const struct slow_group *group,
                   const struct slow_group *groups, size_t count)
{
    int rank = group->slowest.boundary == BOUNDARY_HTTP ? 2 : 0;
    for (const struct slow_group *other = groups; other < groups + count; other++)
        if (other != group && is_downstream_of(profile, &group->slowest, &other->slowest))
            return rank;
    return rank + 1;
}

static void report(const struct window_check *check, const struct slow_group *group, int rank)
{
    const struct profile *profile = check->profile;
    const struct request *request = &group->slowest;
    struct sample step;
    request_step_read(profile, longest_step(request), &step);
    struct chain chain;
    chain_of(profile, &step.labels, &chain);
    struct symptom symptom = {
        .kind = TRIGGER_SLOWER_THAN,
        .key = group->key,
        .pool = request_pool(profile, request),
        .blocker = chain.count > 0 ? chain.hops[0].target.owner_pool : NULL,
        .age_ns = profile->times.duration_ns - request->first_tick * profile->times.interval_ns,
        .size = group->count,
        .rank = rank,
        .request = request,
        .step = &step,
        .site = call_site_of(check->sites, step.stack),
    };
    check->report(check->context, profile, &symptom);
}

/* Returns the new number of groups. */
static size_t add_to_group(struct slow_group *groups, size_t count, const struct profile *profile,
                           const struct request *request)
{
    uint64_t key = key_with_text(TRIGGER_SLOWER_THAN, request_pool(profile, request));
    key = key_with_text(key, request->texts[REQUEST_ENDPOINT]);
    size_t i = 0;
    while (i < count && groups[i].key != key)
        i++;
    if (i == MAX_GROUPS)
        return count;
    if (i == count)
        groups[count++] = (struct slow_group){.key = key};
    groups[i].count += request->weight;
    if (request->ticks > groups[i].slowest.ticks)
        groups[i].slowest = *request;
    return count;
}

bool slow_watch_check(struct slow_watch *watch, const struct window_check *check)
{
    const struct profile *profile = check->profile;
    bool ok = fade_counts(watch, profile->times.duration_ns);
    ok &= count_requests(watch, profile);
    struct slow_group groups[MAX_GROUPS];
    size_t count = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        if (is_slow(watch, profile, request.ticks) && is_awaited(watch, profile, &request))
            count = add_to_group(groups, count, profile, &request);
    }
    for (size_t i = 0; i < count; i++)
        report(check, &groups[i], rank_of(profile, &groups[i], groups, count));
    return ok;
}
