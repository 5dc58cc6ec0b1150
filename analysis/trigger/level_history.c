#include "analysis/trigger/level_history.h"

#include <stdlib.h>

enum { MIN_SERIES = 32, MAX_SERIES = 1024 };

bool level_history_init(struct level_history *history, size_t limit_bytes)
{
    size_t capacity = min_u64(max_u64(limit_bytes / sizeof(struct tracked_series), MIN_SERIES), MAX_SERIES);
    *history =
        (struct level_history){.capacity = capacity, .slots = calloc(capacity, sizeof *history->slots)};
    return history->slots != NULL;
}

static void drop_series(struct level_history *history, struct history_slot *slot)
{
    free(slot->series);
    *slot = history->slots[--history->count];
}

void level_history_clear(struct level_history *history)
{
    for (size_t i = 0; i < history->count; i++)
        free(history->slots[i].series);
    free(history->slots);
    *history = (struct level_history){0};
}

static bool is_older_than(const struct level_history *history, uint64_t bucket, uint64_t buckets)
{
    return history->end_bucket - bucket > buckets;
}

void level_history_advance(struct level_history *history, uint64_t buckets)
{
    for (size_t i = history->count; i-- > 0;)
        if (is_older_than(history, history->slots[i].series->rank_bucket,
                          HISTORY_BUCKETS + HISTORY_BUCKETS / 2))
            drop_series(history, &history->slots[i]);
    if (is_older_than(history, history->lost_bucket, HISTORY_BUCKETS))
        history->lost_rank = 0;
    history->first_new_bucket = history->end_bucket;
    history->end_bucket += buckets;
    for (size_t i = 0; i < history->count; i++)
        level_history_set(history, history->slots[i].series, (struct run){.buckets = (uint32_t)buckets});
}

struct tracked_series *level_history_find(const struct level_history *history, uint64_t key)
{
    for (size_t i = 0; i < history->count; i++)
        if (history->slots[i].key == key)
            return history->slots[i].series;
    return NULL;
}

static void note_loss(struct level_history *history, uint64_t rank)
{
    history->lost_rank = max_u64(history->lost_rank, rank);
    if (2 * rank >= history->lost_rank)
        history->lost_bucket = history->end_bucket;
}

/* A series must be well above the lowest to displace it, or two of about one rank would take turns. */
static bool make_room(struct level_history *history, uint64_t rank)
{
    if (history->count < history->capacity)
        return true;
    struct history_slot *lowest = NULL;
    for (size_t i = 0; i < history->count; i++) {
        struct history_slot *slot = &history->slots[i];
        if (slot->series && (!lowest || slot->series->rank < lowest->series->rank))
            lowest = slot;
    }
    if (!lowest || rank / 2 < lowest->series->rank)
        return false;
    note_loss(history, lowest->series->rank);
    drop_series(history, lowest);
    return true;
}

static struct tracked_series *add_series(struct level_history *history, uint64_t key, uint64_t rank)
{
    struct tracked_series *series = make_room(history, rank) ? calloc(1, sizeof *series) : NULL;
    if (series)
        history->slots[history->count++] = (struct history_slot){.key = key, .series = series};
    else
        note_loss(history, rank);
    return series;
}

struct tracked_series *level_history_track(struct level_history *history, uint64_t key, uint64_t rank)
{
    struct tracked_series *series = level_history_find(history, key);
    if (rank == 0)
        return series;
    if (!series)
        series = add_series(history, key, rank);
    if (series &&
        (rank >= series->rank || is_older_than(history, series->rank_bucket, HISTORY_BUCKETS / 2))) {
        series->rank = rank;
        series->rank_bucket = history->end_bucket;
    }
    return series;
}

void level_history_set(const struct level_history *history, struct tracked_series *series, struct run run)
{
    if (!series)
        return;
    uint64_t first = history->first_new_bucket + run.first_bucket;
    uint64_t end = min_u64(first + run.buckets, history->end_bucket);
    first = max_u64(first, history->end_bucket - level_history_length(history));
    for (uint64_t bucket = first; bucket < end; bucket++)
        series->levels[bucket % HISTORY_BUCKETS] = (uint32_t)min_u64(run.ticks_each, UINT32_MAX);
}

uint32_t level_history_length(const struct level_history *history)
{
    return (uint32_t)min_u64(history->end_bucket, HISTORY_BUCKETS);
}

uint64_t level_history_at(const struct level_history *history, const struct tracked_series *series,
                          uint32_t bucket)
{
    if (!series)
        return 0;
    return series->levels[(history->end_bucket - level_history_length(history) + bucket) % HISTORY_BUCKETS];
}
