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
    const char *home = profile_home_of_pool(profile, pool);
    if (home)
        pool = home;
    return profile->joins ? pool_joined_name(profile->joins, profile, pool) : pool;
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

static bool has_key(const struct profile *profile, const struct figure_key *stored, struct figure_key wanted)
{
    if (strcmp(stored->name, wanted.name) != 0)
        return false;
    return !wanted.pool || (stored->pool && strcmp(shown_pool(profile, stored->pool), wanted.pool) == 0);
}

static void put_figure(struct json *json, const struct profile *profile, struct figure_key key)
{
    json_open(json, '[');
    struct figure_entry entry;
    for (size_t cursor = 0; profile_next_figure(profile, &cursor, &entry);) {
        if (!has_key(profile, &entry.key, key))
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
        if (key.pool && has_key(profile, &key, queue_figure_key(QUEUE_LENGTH, NULL)))
            consider(&queues, profile, shown_pool(profile, key.pool));
    if (queues.count == 0)
        return;
    put_figure(json_key(json, "queuesReadTime"), profile, QUEUE_READ_TIME_KEY);
    json_open(json_key(json, "queues"), '[');
    for (size_t i = 0; i < queues.count; i++) {
        const char *pool = queues.at[i].pool;
        json_open(json, '{');
        json_text(json_key(json, "pool"), pool);
        put_figure(json_key(json, "limit"), profile, queue_figure_key(QUEUE_LIMIT, pool));
        put_figure(json_key(json, "length"), profile, queue_figure_key(QUEUE_LENGTH, pool));
        put_figure(json_key(json, "tasks"), profile, queue_figure_key(QUEUE_TASKS, pool));
        put_figure(json_key(json, "wait"), profile, queue_figure_key(QUEUE_WAIT, pool));
        json_close(json, '}');
    }
    json_close(json, ']');
}
