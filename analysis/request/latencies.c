#include "analysis/request/latencies.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/pool/queue_usage.h"
#include "base/clock.h"
#include "profile/model.h"
#include "profile/request/pool_roles.h"

/* A pool's count is a lower bound if more than this share of its requests may be missing. */
#define MAX_MISSING_SHARE 0.05
/* With this share of the time of all requests, a pool with a tail is shown beside one that has far more
 * requests. */
#define TAIL_POOL_TIME_SHARE 0.1
#define LONE_ENDPOINT_SHARE 0.9 /* of a pool's slow requests */

/* Grows to twice the rows that are wanted, and is then cut back. */
struct row_list {
    struct latency **rows;
    size_t *count;
    struct growable_array array;
    size_t max_rows;
};

struct latency_finder {
    const struct profile *profile;
    struct length_class *classes;
    size_t class_count;
    double finished_ticks; /* of all requests that have ended */
    struct pool_roles roles;
    struct row_list pools, endpoints;
};

double ticks_in_ms(const struct profile *profile, double ticks)
{
    return ticks * (double)profile->times.interval_ns / NS_PER_MS;
}

double latency_per_s(const struct latency *latency, const struct profile *profile)
{
    int64_t duration_ns = profile->times.duration_ns;
    double begun = latency->count - latency->earlier;
    return duration_ns > 0 && begun >= 0.5 ? begun * NS_PER_S / (double)duration_ns : 0;
}

static bool is_endless_class(const struct profile *profile, const struct length_class *class)
{
    struct latency_row row = {
        .boundary = class->boundary, .flags = class->flags, .max_ticks = class->max_ticks};
    return latency_row_is_endless(profile, &row);
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_pools(const void *left, const void *right)
{
    const struct length_class *a = left;
    const struct length_class *b = right;
    int order = strcmp(a->pool, b->pool);
    return order != 0 ? order : a->boundary - b->boundary;
}

/* Endless tasks come last. */
static int compare_lengths(const void *left, const void *right, void *profile)
{
    const struct length_class *a = left;
    const struct length_class *b = right;
    int order = is_endless_class(profile, a) - is_endless_class(profile, b);
    if (order == 0)
        order = (a->mean_ticks > b->mean_ticks) - (a->mean_ticks < b->mean_ticks);
    return order != 0 ? order : (b->flags & LATENCY_IS_OPEN) - (a->flags & LATENCY_IS_OPEN);
}

static int compare_endpoints(const void *left, const void *right, void *profile)
{
    const struct length_class *a = left;
    const struct length_class *b = right;
    int order = compare_texts(a->endpoint, b->endpoint);
    return order != 0 ? order : compare_lengths(left, right, profile);
}

static int compare_rows(const void *left, const void *right)
{
    const struct latency *a = left;
    const struct latency *b = right;
    int order = a->is_background - b->is_background;
    if (order == 0)
        order = is_server_boundary(b->boundary) - is_server_boundary(a->boundary);
    if (order == 0)
        order = (a->ticks < b->ticks) - (a->ticks > b->ticks);
    if (order == 0)
        order = strcmp(a->pool, b->pool);
    if (order == 0)
        order = (int)a->boundary - (int)b->boundary;
    return order != 0 ? order : compare_texts(a->endpoint, b->endpoint);
}

static void cut_list(const struct row_list *list)
{
    if (*list->count > 0)
        qsort(*list->rows, *list->count, sizeof **list->rows, compare_rows);
    *list->count = min_u64(*list->count, list->max_rows);
}

static bool add_row(struct row_list *list, const struct latency *row)
{
    if (*list->count / 2 >= list->max_rows)
        cut_list(list);
    if (*list->count == list->array.capacity) {
        struct latency *rows = mem_budget_grow(NO_BUDGET, *list->rows, &list->array, *list->count + 1);
        if (!rows)
            return false;
        *list->rows = rows;
    }
    (*list->rows)[(*list->count)++] = *row;
    return true;
}

static bool list_classes(struct latency_finder *finder, double *seen)
{
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(finder->profile, &cursor, &row);)
        finder->class_count++;
    finder->classes = calloc(finder->class_count + 1, sizeof *finder->classes);
    if (!finder->classes)
        return false;
    struct length_class *class = finder->classes;
    for (size_t cursor = 0; profile_next_latency(finder->profile, &cursor, &row); class ++) {
        *class = (struct length_class){
            .pool = row.pool,
            .endpoint = row.endpoint,
            .count = row.count,
            .unseen = row.flags & LATENCY_COUNTS_UNSEEN ? (float)row.unseen : 0,
            .mean_ticks = (float)(row.ticks / row.count),
            .max_ticks = row.max_ticks,
            .boundary = (uint8_t)row.boundary,
            .flags = (uint8_t)row.flags,
        };
        *seen += row.count;
        if (!(row.flags & LATENCY_IS_OPEN))
            finder->finished_ticks += row.ticks;
    }
    qsort(finder->classes, finder->class_count, sizeof *finder->classes, compare_pools);
    return true;
}

static double one_tick_count(const struct distribution *distribution)
{
    return distribution_count_over(distribution, 0) - distribution_count_over(distribution, 1.5);
}

/* Fills in the row's figures. The classes are sorted by compare_lengths, and lose the endless tasks. */
static void measure(struct latency *row, struct distribution *distribution, const struct profile *profile)
{
    const struct length_class *classes = distribution->classes;
    while (distribution->class_count > 0 &&
           is_endless_class(profile, &classes[distribution->class_count - 1]))
        row->endless += classes[--distribution->class_count].count;
    for (const struct length_class *class = classes; class < classes + distribution->class_count; class ++) {
        row->ticks += class->count * class->mean_ticks;
        if (class->flags & LATENCY_IS_OPEN)
            row->open += class->count;
        if (class->flags & LATENCY_IS_ESTIMATE)
            row->is_estimate = true;
    }
    row->unseen = distribution->unseen;
    row->count = distribution_count(distribution);
    for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++) {
        struct length *length = &row->lengths[percentile];
        *length = distribution_percentile(distribution, percentile);
        if (row->misses_short && percentile != LONGEST && length->kind == LENGTH_ABOUT)
            length->kind = LENGTH_AT_MOST;
    }
    row->split = distribution_split(distribution, profile->times.interval_ns);
}

/* Sums the unseen requests, and says whether many more may be missing. */
static double count_unseen(struct latency *row, const struct length_class *classes, size_t count)
{
    double unseen = 0;
    double counting = 0;
    double others = 0;
    for (const struct length_class *class = classes; class < classes + count; class ++) {
        unseen += class->unseen;
        if (class->flags & LATENCY_COUNTS_UNSEEN)
            counting += class->count;
        else if (!(class->flags & LATENCY_IS_OPEN))
            others += class->count;
    }
    row->misses_short = others > counting;
    if (counting > 0 && others / counting * unseen > MAX_MISSING_SHARE * (unseen + counting + others))
        row->misses_short = true;
    return unseen;
}

/* unseen_each is the pool's unseen requests for each one that has one tick. */
static struct latency endpoint_row(struct latency *pool, struct distribution distribution, double unseen_each,
                                   const struct profile *profile)
{
    distribution.unseen = unseen_each * one_tick_count(&distribution);
    struct latency row = {.pool = pool->pool,
                          .endpoint = distribution.classes->endpoint,
                          .boundary = pool->boundary,
                          .is_endpoint = true,
                          .is_background = pool->is_background,
                          .misses_short = pool->misses_short,
                          .is_estimate = distribution.unseen > 0};
    measure(&row, &distribution, profile);
    double slow_count = distribution_count_over(&distribution, pool->split.ticks);
    bool is_slow_as_a_rule = slow_count > row.count / 2;
    if (pool->split.ticks > 0 &&
        (is_slow_as_a_rule || slow_count >= LONE_ENDPOINT_SHARE * pool->split.slow_count))
        pool->endpoints_differ = true;
    return row;
}

/* A worker's unseen tasks are counted when a tick next finds it in a task. That leaves out many if each
 * worker is seldom found, and the executor's own count then shows it. */
static bool misses_finished_tasks(const struct latency *pool, const struct distribution *all,
                                  const struct profile *profile)
{
    if (pool->boundary != BOUNDARY_TASK || all->unseen == 0 || profile_is_of_requests(profile))
        return false;
    double seconds = (double)profile->times.duration_ns / NS_PER_S;
    double tasks = queue_usage_of(profile, pool->pool).tasks_per_s * seconds;
    return distribution_count(all) < (1 - 2 * MAX_MISSING_SHARE) * tasks;
}

static bool is_background(const struct latency_finder *finder, const struct latency *pool)
{
    if (profile_is_of_requests(finder->profile)) /* the user has asked for just these */
        return false;
    enum pool_role role = role_of_pool(&finder->roles, pool->pool, pool->boundary);
    bool has_much_time = pool->ticks >= TAIL_POOL_TIME_SHARE * finder->finished_ticks;
    if (role == ROLE_MINOR && has_much_time && pool->split.ticks > 0)
        return false;
    return role != ROLE_SERVES;
}

static bool add_pool(struct latency_finder *finder, struct length_class *classes, size_t count)
{
    void *profile = (void *)finder->profile;
    struct latency pool = {.pool = classes->pool, .boundary = classes->boundary};
    qsort_r(classes, count, sizeof *classes, compare_lengths, profile);
    struct distribution all = {classes, count, count_unseen(&pool, classes, count)};
    if (misses_finished_tasks(&pool, &all, profile))
        pool.misses_short = true;
    measure(&pool, &all, profile);
    pool.is_background = is_background(finder, &pool);
    double unseen_each = one_tick_count(&all) > 0 ? all.unseen / one_tick_count(&all) : 0;

    qsort_r(classes, count, sizeof *classes, compare_endpoints, profile);
    if (compare_texts(classes[0].endpoint, classes[count - 1].endpoint) == 0) {
        pool.endpoint = classes->endpoint;
        pool.endpoint_count = 1;
        return add_row(&finder->pools, &pool);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_texts(classes[first].endpoint, classes[end].endpoint) == 0)
            end++;
        struct latency row =
            endpoint_row(&pool, (struct distribution){classes + first, end - first, 0}, unseen_each, profile);
        pool.endpoint_count++;
        if (!add_row(&finder->endpoints, &row))
            return false;
    }
    return add_row(&finder->pools, &pool);
}

bool is_same_pool(const struct latency *a, const struct latency *b)
{
    return a->boundary == b->boundary && strcmp(a->pool, b->pool) == 0;
}

const struct latency *latency_of_pool(const struct latencies *latencies, const char *pool,
                                      enum request_boundary boundary)
{
    for (size_t i = 0; i < latencies->pool_count; i++)
        if (is_same_pool(&latencies->pools[i], &(struct latency){.pool = pool, .boundary = boundary}))
            return &latencies->pools[i];
    return NULL;
}

bool latency_has_request(const struct latency *latency, const struct profile *profile,
                         const struct request *request)
{
    if (request->boundary != latency->boundary || request_is_endless(profile, request))
        return false;
    if (latency->is_endpoint && compare_texts(request->texts[REQUEST_ENDPOINT], latency->endpoint) != 0)
        return false;
    return strcmp(request_pool(profile, request), latency->pool) == 0;
}

double latency_count_over(const struct latency *latency, const struct profile *profile, double ticks)
{
    double count = 0;
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);) {
        if (row.ticks <= ticks * row.count || row.boundary != latency->boundary ||
            latency_row_is_endless(profile, &row))
            continue;
        bool has_endpoint = !latency->is_endpoint || compare_texts(row.endpoint, latency->endpoint) == 0;
        if (has_endpoint && strcmp(row.pool, latency->pool) == 0)
            count += row.count;
    }
    return count;
}

/* The counts do not say whether the beginning of a request was seen, but the longest are among the kept. */
static void mark_older_requests(struct latency *rows, size_t count, const struct profile *profile)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        for (size_t i = 0; i < count && request.flags & REQUEST_MAY_BE_OLDER; i++) {
            struct length *longest = &rows[i].lengths[LONGEST];
            if (request.ticks >= longest->ticks && latency_has_request(&rows[i], profile, &request))
                longest->kind = LENGTH_AT_LEAST;
        }
    }
}

/* A stalled pool has many requests in a short window, and begins none. */
static void count_earlier_requests(struct latency *rows, size_t count, const struct profile *profile)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        for (size_t i = 0; i < count && request.first_tick < 0; i++)
            if (latency_has_request(&rows[i], profile, &request))
                rows[i].earlier += request.weight;
}

static bool add_pools(struct latency_finder *finder, struct latencies *latencies)
{
    if (!pool_roles_find(&finder->roles, finder->profile) || !list_classes(finder, &latencies->seen))
        return false;
    struct length_class *classes = finder->classes;
    for (size_t first = 0, end = 0; first < finder->class_count; first = end) {
        while (end < finder->class_count && compare_pools(&classes[first], &classes[end]) == 0)
            end++;
        latencies->all_pool_count++;
        if (!add_pool(finder, classes + first, end - first))
            return false;
    }
    return true;
}

bool latencies_find(struct latencies *latencies, const struct profile *profile, size_t max_rows)
{
    *latencies = (struct latencies){0};
    struct growable_array array = {.item_bytes = sizeof(struct latency)};
    struct latency_finder finder = {
        .profile = profile,
        .pools = {&latencies->pools, &latencies->pool_count, array, max_rows},
        .endpoints = {&latencies->endpoints, &latencies->endpoint_count, array, max_rows},
    };
    bool ok = add_pools(&finder, latencies);
    free(finder.classes);
    pool_roles_clear(&finder.roles);
    if (!ok)
        return false;
    cut_list(&finder.pools);
    cut_list(&finder.endpoints);
    mark_older_requests(latencies->pools, latencies->pool_count, profile);
    mark_older_requests(latencies->endpoints, latencies->endpoint_count, profile);
    count_earlier_requests(latencies->pools, latencies->pool_count, profile);
    count_earlier_requests(latencies->endpoints, latencies->endpoint_count, profile);
    return true;
}

void latencies_clear(struct latencies *latencies)
{
    free(latencies->pools);
    free(latencies->endpoints);
    *latencies = (struct latencies){0};
}
