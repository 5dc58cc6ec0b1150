#include "output/html/queues.h"

#include <string.h>

#include "profile/model.h"
#include "profile/queue_figures.h"

enum { MAX_QUEUES = 12 };

struct longest_queues {
    size_t count;
    struct {
        const char *pool;
        uint64_t waited_us;
    } at[MAX_QUEUES];
};

static const char *shown_pool(const struct profile *profile, const char *pool)
{
    return profile->joins ? pool_joined_name(profile->joins, profile, pool) : pool;
}

static bool is_figure(const struct figure_key *key, enum queue_figure figure)
{
    return key->pool && strcmp(key->name, queue_figure_key(figure, NULL).name) == 0;
}

static void consider(struct longest_queues *queues, const struct profile *profile, const char *pool)
{
    size_t shortest = 0;
    for (size_t i = 0; i < queues->count; i++) {
        if (strcmp(queues->at[i].pool, pool) == 0)
            return;
        if (queues->at[i].waited_us < queues->at[shortest].waited_us)
            shortest = i;
    }
    struct figure_key key = queue_figure_key(QUEUE_LENGTH, pool);
    uint64_t waited_us = profile_figure(profile, &key).sum;
    if (waited_us == 0)
        return;
    if (queues->count < MAX_QUEUES)
        shortest = queues->count++;
    else if (waited_us <= queues->at[shortest].waited_us)
        return;
    queues->at[shortest].pool = pool;
    queues->at[shortest].waited_us = waited_us;
}

static void put_figure(struct json *json, const struct profile *profile, const char *pool,
                       enum queue_figure figure)
{
    json_open(json, '[');
    struct figure_entry entry;
    for (size_t cursor = 0; profile_next_figure(profile, &cursor, &entry);) {
        if (!is_figure(&entry.key, figure) || strcmp(shown_pool(profile, entry.key.pool), pool) != 0)
            continue;
        json_count(json, entry.when.first_tick);
        json_count(json, entry.when.length);
        json_count(json, entry.figure.count);
        json_count(json, entry.figure.sum);
        json_count(json, entry.figure.max);
    }
    json_close(json, ']');
}

void html_queues_put(struct json *json, const struct profile *profile)
{
    struct longest_queues queues = {0};
    struct figure_key key;
    for (size_t cursor = 0; profile_next_figure_key(profile, &cursor, &key);)
        if (is_figure(&key, QUEUE_LENGTH))
            consider(&queues, profile, shown_pool(profile, key.pool));

    json_open(json_key(json, "queues"), '[');
    for (size_t i = 0; i < queues.count; i++) {
        const char *pool = queues.at[i].pool;
        json_open(json, '{');
        json_text(json_key(json, "pool"), pool);
        put_figure(json_key(json, "limit"), profile, pool, QUEUE_LIMIT);
        put_figure(json_key(json, "length"), profile, pool, QUEUE_LENGTH);
        put_figure(json_key(json, "tasks"), profile, pool, QUEUE_TASKS);
        put_figure(json_key(json, "wait"), profile, pool, QUEUE_WAIT);
        json_close(json, '}');
    }
    json_close(json, ']');
}
