/* Sums a profile's timeline by pool and by cause. All sums together would take too much memory, so an index
 * lists the samples of each pool and cause, and one sum at a time is computed from it. */
#pragma once

#include "analysis/cause/cause_key.h"
#include "profile/time/timeline.h"

struct indexed_pool {
    uint32_t name;                     /* the key: an id in series_index.names */
    uint32_t first_sample;             /* the head of its list in series_index.samples */
    uint32_t first_cause;              /* the lowest id among its causes; NO_ID if it was always idle */
    uint32_t first_bucket, end_bucket; /* the range in which it has ticks */
    bool has_virtual_threads;
    uint64_t busy_ticks;
};

/* One pool's part of a cause. */
struct indexed_cause {
    uint32_t pool; /* with key, the table's key: an id in series_index.pools */
    struct cause_key key;
    uint32_t first_sample; /* the head of its list in series_index.samples */
    uint32_t next_part;    /* the same cause in another pool; NO_ID at the end of the list */
    uint32_t first_part;   /* the head of that list */
};

struct indexed_sample {
    uint32_t id;                          /* sample.id */
    uint32_t cause;                       /* NO_ID if the sample is idle */
    uint32_t next_in_pool, next_in_cause; /* NO_ID at the end of the list */
};

struct series_index {
    struct runs *runs;
    struct string_table names;      /* of pools and locks */
    struct intern_table pools;      /* struct indexed_pool */
    struct intern_table causes;     /* struct indexed_cause */
    struct indexed_sample *samples; /* in the order of profile_next_sample */
    /* Scratch space for series_read. */
    struct level_step *steps; /* indexed by bucket; all zero between calls */
    uint32_t *step_buckets;   /* the buckets that have a step */
};

enum series_kind {
    SERIES_POOL_SIZE, /* all threads of a pool */
    SERIES_POOL_BUSY, /* its busy threads */
    SERIES_CAUSE,     /* its threads at one cause */
};

/* Names one series. The pointers are to rows of the index. */
struct series_id {
    enum series_kind kind;
    const struct indexed_pool *pool;
    const struct indexed_cause *cause; /* for SERIES_CAUSE, and if spans_pools */
    bool spans_pools; /* the sum over all pools that have the cause; pool is then only the first of them */
};

/* False if memory is short. Either way, *index must be cleared. */
bool series_index_init(struct series_index *index, const struct profile *profile,
                       const struct call_sites *sites);
void series_index_clear(struct series_index *index);

struct series_id series_of_cause(const struct series_index *index, uint32_t cause);

/* The series' pool. If it spans pools, this has their sums, and the range in which any of them has ticks. */
struct indexed_pool pools_of_series(const struct series_index *index, struct series_id series);

bool series_has_pool(const struct series_index *index, struct series_id series,
                     const struct indexed_pool *pool);

/* Whether the series counts a busy sample, given by its position in the order of profile_next_sample. */
bool series_has_busy_sample(const struct series_index *index, struct series_id series, size_t position);

/* Fills runs with the series' levels, from its pool's first bucket to its last, without gaps. runs must hold
 * timeline.buckets entries. Returns how many were filled; 0 if the pool has no time. */
size_t series_read(const struct series_index *index, struct series_id series, struct run *runs);
