#include "analysis/time_series.h"

#include <stdlib.h>
#include <string.h>

#include "base/minmax.h"

/* A change of a track's level. */
struct step {
    bool exists; /* also if the changes of its samples cancel out */
    int64_t change;
};

/* By stack: whether it is a virtual thread's. NULL if memory is short. */
static bool *find_virtual_stacks(const struct profile *profile)
{
    bool *is_virtual = calloc(profile->tree.nodes.count, sizeof *is_virtual);
    for (uint32_t id = 1; is_virtual && id < profile->tree.nodes.count; id++) {
        const struct node *node = node_at(profile, id);
        is_virtual[id] = node->parent != STACK_ROOT
                             ? is_virtual[node->parent]
                             : strstr(function_at(profile, id), "java.lang.VirtualThread") ||
                                   strstr(function_at(profile, id), "jdk.internal.vm.Continuation");
    }
    return is_virtual;
}

static uint32_t intern_cause(struct tracks *tracks, struct track row, const struct sample *sample,
                             const struct call_sites *places)
{
    const char *lock = sample->labels.lock.type;
    row.key.kind = TRACK_CAUSE;
    row.key.lock = lock ? strings_intern(&tracks->names, lock, NO_BUDGET) : NO_ID;
    row.key.state = sample->labels.state;
    row.key.place = cause_place(sample->labels.state, place_of(places, sample->stack));
    return lock && row.key.lock == NO_ID ? NO_ID : table_intern(&tracks->rows, &row, NO_BUDGET);
}

/* Finds the tracks that the sample is a part of, by kind. Returns how many; 0 if memory is short. */
static size_t intern_tracks(struct tracks *tracks, const struct sample *sample,
                            const struct call_sites *places, uint32_t ids[TRACK_CAUSE + 1])
{
    struct track row = {.key = {.kind = TRACK_POOL_SIZE,
                                .pool = strings_intern(&tracks->names, home_of(sample), NO_BUDGET),
                                .lock = NO_ID},
                        .first_member = NO_ID,
                        .first_bucket = UINT32_MAX};
    if (row.key.pool == NO_ID || (row.size_track = table_intern(&tracks->rows, &row, NO_BUDGET)) == NO_ID)
        return 0;
    track_at(tracks, row.size_track)->size_track = ids[TRACK_POOL_SIZE] = row.size_track;
    if (sample->labels.idle)
        return 1;
    row.key.kind = TRACK_POOL_BUSY;
    if ((row.busy_track = table_intern(&tracks->rows, &row, NO_BUDGET)) == NO_ID)
        return 0;
    track_at(tracks, row.busy_track)->busy_track = ids[TRACK_POOL_BUSY] = row.busy_track;
    ids[TRACK_CAUSE] = intern_cause(tracks, row, sample, places);
    return ids[TRACK_CAUSE] == NO_ID ? 0 : 3;
}

static void extend_pool(const struct tracks *tracks, struct track *pool, const struct sample *sample)
{
    size_t count = 0;
    const struct run *runs = runs_of(tracks->runs, sample, &count);
    if (count == 0)
        return;
    const struct run *last = &runs[count - 1];
    pool->first_bucket = (uint32_t)min_u64(pool->first_bucket, runs->first_bucket);
    pool->end_bucket = (uint32_t)max_u64(pool->end_bucket, last->first_bucket + last->buckets);
}

static bool list_members(struct tracks *tracks, const struct profile *profile,
                         const struct call_sites *places, const bool *is_virtual)
{
    struct sample sample;
    uint32_t place = 0;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample); place++) {
        uint32_t ids[] = {NO_ID, NO_ID, NO_ID};
        size_t kinds = intern_tracks(tracks, &sample, places, ids);
        if (kinds == 0)
            return false;
        struct member *member = &tracks->members[place];
        *member = (struct member){.sample_id = sample.id, .cause_track = ids[TRACK_CAUSE]};
        for (size_t kind = 0; kind < kinds; kind++) {
            struct track *track = track_at(tracks, ids[kind]);
            member->next[kind] = track->first_member;
            track->first_member = place;
            track->ticks += sample.ticks;
        }
        struct track *pool = track_at(tracks, ids[TRACK_POOL_SIZE]);
        pool->is_virtual |= is_virtual[sample.stack];
        extend_pool(tracks, pool, &sample);
    }
    return true;
}

bool tracks_find(struct tracks *tracks, const struct profile *profile, const struct call_sites *places)
{
    size_t bounds = (size_t)profile->timeline.buckets + 1;
    *tracks = (struct tracks){
        .runs = runs_new(profile),
        .names = strings_empty(),
        .rows = EMPTY_TABLE(struct track, sizeof(struct track_key) / sizeof(uint32_t)),
        .members = calloc(profile->totals.samples + 1, sizeof(struct member)),
        .steps = calloc(bounds, sizeof(struct step)),
        .step_buckets = calloc(bounds, sizeof(uint32_t)),
    };
    bool *is_virtual = find_virtual_stacks(profile);
    bool ok = tracks->runs && tracks->members && tracks->steps && tracks->step_buckets && is_virtual &&
              list_members(tracks, profile, places, is_virtual);
    free(is_virtual);
    return ok;
}

void tracks_clear(struct tracks *tracks)
{
    runs_free(tracks->runs);
    strings_clear(&tracks->names);
    table_clear(&tracks->rows);
    free(tracks->members);
    free(tracks->steps);
    free(tracks->step_buckets);
}

static void add_step(const struct tracks *tracks, size_t *step_count, uint32_t bucket, int64_t change)
{
    struct step *step = &tracks->steps[bucket];
    if (!step->exists)
        tracks->step_buckets[(*step_count)++] = bucket;
    *step = (struct step){true, step->change + change};
}

static int compare_buckets(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Fills steps and step_buckets, from the pool's first bucket to its end. Returns how many steps there are. */
static size_t gather_steps(const struct tracks *tracks, const struct track *track, const struct track *pool)
{
    size_t step_count = 0;
    add_step(tracks, &step_count, pool->first_bucket, 0);
    add_step(tracks, &step_count, pool->end_bucket, 0);
    for (uint32_t place = track->first_member; place != NO_ID;) {
        const struct member *member = &tracks->members[place];
        size_t count = 0;
        const struct run *runs = runs_of(tracks->runs, &(struct sample){.id = member->sample_id}, &count);
        for (const struct run *run = runs; run < runs + count; run++) {
            add_step(tracks, &step_count, run->first_bucket, (int64_t)run->ticks_each);
            add_step(tracks, &step_count, run->first_bucket + run->buckets, -(int64_t)run->ticks_each);
        }
        place = member->next[track->key.kind];
    }
    qsort(tracks->step_buckets, step_count, sizeof *tracks->step_buckets, compare_buckets);
    return step_count;
}

size_t tracks_read(const struct tracks *tracks, const struct track *track, struct run *runs)
{
    const struct track *pool = track_at(tracks, track->size_track);
    if (pool->end_bucket == 0)
        return 0;
    size_t step_count = gather_steps(tracks, track, pool);
    int64_t level = 0;
    for (size_t i = 0; i < step_count; i++) {
        uint32_t bucket = tracks->step_buckets[i];
        level += tracks->steps[bucket].change;
        tracks->steps[bucket] = (struct step){0};
        if (i + 1 < step_count)
            runs[i] = (struct run){bucket, tracks->step_buckets[i + 1] - bucket, (uint64_t)level};
    }
    return step_count - 1;
}
