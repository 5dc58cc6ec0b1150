/* The latest two minutes of some series, such as the threads of a pool at one cause. It holds a bounded
 * number of series, and keeps those of the highest rank. */
#pragma once

#include "analysis/time/peak_detect.h"

enum { HISTORY_BUCKETS = 480 };

struct tracked_series {
    uint64_t rank;        /* the highest that it was given lately */
    uint64_t rank_bucket; /* when that was */
    /* While a spike lasts: the level below which it ends, that before it, and its first bucket. Otherwise the
     * first is 0. */
    uint64_t spike_end_level, spike_usual_level, spike_bucket;
    uint32_t levels[HISTORY_BUCKETS]; /* by bucket, modulo HISTORY_BUCKETS */
};

struct history_slot {
    uint64_t key;
    struct tracked_series *series;
};

/* Buckets count from the start of the recording. */
struct level_history {
    struct history_slot *slots;
    size_t count, capacity;
    uint64_t first_new_bucket, end_bucket; /* of the latest window */
    uint64_t lost_rank, lost_bucket;       /* the highest rank for which there was no room lately, and when */
};

/* False if memory is short. Either way, the history must be cleared. */
bool level_history_init(struct level_history *history, size_t limit_bytes);
void level_history_clear(struct level_history *history);

/* Begins a window of so many buckets, in which all levels are 0. Drops the series that have had no rank for
 * as long as the history is. */
void level_history_advance(struct level_history *history, uint64_t buckets);

/* NULL if the series is not tracked. */
struct tracked_series *level_history_find(const struct level_history *history, uint64_t key);

/* Finds or adds a series, and gives it a rank. With a rank of 0, it only finds. NULL if there is no room, and
 * then lost_rank rises. May drop another series. */
struct tracked_series *level_history_track(struct level_history *history, uint64_t key, uint64_t rank);

/* Sets the levels of a run, whose buckets count from the start of the latest window. series may be NULL. */
void level_history_set(const struct level_history *history, struct tracked_series *series, struct run run);

/* The number of buckets that the history holds. The next function counts from the oldest of them. */
uint32_t level_history_length(const struct level_history *history);

/* series may be NULL, which stands for zeros. */
uint64_t level_history_at(const struct level_history *history, const struct tracked_series *series,
                          uint32_t bucket);
