/* A profile's timeline, summed for each pool and for each cause. Only for analysis/spikes.c. */
#pragma once

#include "analysis/causes.h"
#include "analysis/peak_detect.h"

enum track_kind { TRACK_POOL_SIZE, TRACK_POOL_BUSY, TRACK_CAUSE };

struct track {
    struct track_key {
        uint32_t kind;
        uint32_t pool, lock; /* in tracks.names; the lock may be NO_ID */
        uint32_t state;
        struct call_site place;
    } key;
    uint32_t size_track; /* that of its pool */
    uint32_t busy_track; /* likewise; not in a TRACK_POOL_SIZE */
    uint64_t ticks;
    bool is_virtual;                   /* only in a TRACK_POOL_SIZE */
    uint32_t first_member;             /* in tracks.members, or NO_ID */
    uint32_t first_bucket, end_bucket; /* of its ticks; only in a TRACK_POOL_SIZE */
};

/* A sample, as a link in the list of each track that it is a part of. */
struct member {
    uint32_t sample_id;
    uint32_t cause_track;           /* NO_ID if the sample is idle */
    uint32_t next[TRACK_CAUSE + 1]; /* by kind of track; NO_ID at the end */
};

struct tracks {
    struct runs *runs;
    struct string_table names;
    struct intern_table rows; /* struct track */
    struct member *members;   /* in the order of the samples */
    struct step *steps;       /* by bucket; all zero but during tracks_read */
    uint32_t *step_buckets;   /* the buckets that have a step, during tracks_read */
};

/* False if memory is short. Either way, *tracks must be cleared. */
bool tracks_find(struct tracks *tracks, const struct profile *profile, const struct call_sites *places);
void tracks_clear(struct tracks *tracks);

static inline struct track *track_at(const struct tracks *tracks, uint32_t id)
{
    return table_row(&tracks->rows, id);
}

/* Gives a track's levels from its pool's first bucket to its last. runs has room for timeline_buckets.
 * Returns how many there are; 0 if the pool has no time. */
size_t tracks_read(const struct tracks *tracks, const struct track *track, struct run *runs);
