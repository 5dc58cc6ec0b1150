/* Reads a timeline back. It is stored as differences (struct timeline_delta), and is read as runs of buckets
 * with equal ticks (struct run). */
#include <stdlib.h>

#include "profile/time/timeline.h"

struct runs {
    const struct intern_table *deltas;
    const struct window *window;
    uint32_t *order;   /* ids of all deltas, by sample and then by bucket */
    struct run *found; /* the result of the latest runs_of */
};

static const struct timeline_delta *delta_at(const struct runs *runs, size_t position)
{
    return table_row(runs->deltas, runs->order[position]);
}

static int compare_deltas(const void *left, const void *right, void *deltas)
{
    const struct timeline_delta *a = table_row(deltas, *(const uint32_t *)left);
    const struct timeline_delta *b = table_row(deltas, *(const uint32_t *)right);
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return (a->bucket > b->bucket) - (a->bucket < b->bucket);
}

struct runs *runs_new(const struct profile *profile)
{
    const struct intern_table *deltas = &profile->timeline.deltas;
    struct runs *runs = malloc(sizeof *runs);
    if (!runs)
        return NULL;
    *runs = (struct runs){deltas, &profile->window, calloc((size_t)deltas->count + 1, sizeof *runs->order),
                          calloc((size_t)profile->timeline.buckets + 1, sizeof *runs->found)};
    if (!runs->order || !runs->found) {
        runs_free(runs);
        return NULL;
    }
    for (uint32_t id = 0; id < deltas->count; id++)
        runs->order[id] = id;
    qsort_r(runs->order, deltas->count, sizeof *runs->order, compare_deltas, (void *)deltas);
    return runs;
}

void runs_free(struct runs *runs)
{
    if (!runs)
        return;
    free(runs->order);
    free(runs->found);
    free(runs);
}

/* The position of the sample's first delta, or of the first delta of a later sample. */
static size_t first_position_of(const struct runs *runs, uint32_t sample)
{
    size_t low = 0;
    size_t high = runs->deltas->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (delta_at(runs, middle)->sample < sample)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Appends the part of the stored buckets from `first` to before `end` that lies in the window. */
static void append(const struct runs *runs, size_t *count, uint32_t first, uint32_t end, int64_t ticks_each)
{
    first = (uint32_t)max_u64(first, runs->window->first_bucket);
    if (ticks_each <= 0 || end <= first)
        return;
    uint32_t bucket = first - runs->window->first_bucket;
    uint32_t buckets = end - first;
    struct run *found = runs->found;
    struct run *last = *count > 0 ? &found[*count - 1] : NULL;
    if (last && last->ticks_each == (uint64_t)ticks_each && last->first_bucket + last->buckets == bucket)
        last->buckets += buckets;
    else
        found[(*count)++] = (struct run){bucket, buckets, (uint64_t)ticks_each};
}

const struct run *runs_of(const struct runs *runs, const struct sample *sample, size_t *count)
{
    *count = 0;
    int64_t level = 0;
    uint32_t next_bucket = 0;
    for (size_t position = first_position_of(runs, sample->id); position < runs->deltas->count; position++) {
        const struct timeline_delta *delta = delta_at(runs, position);
        if (delta->sample != sample->id)
            break;
        append(runs, count, next_bucket, delta->bucket, level);
        append(runs, count, delta->bucket, delta->bucket + 1, level + delta->extra);
        level += delta->step;
        next_bucket = delta->bucket + 1;
    }
    return runs->found;
}

uint32_t timeline_buckets(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    if (timeline->bucket_ticks == 0)
        return 0;
    uint64_t ticks = duration_in_ticks(&profile->times);
    uint64_t buckets = (ticks + timeline->bucket_ticks - 1) / timeline->bucket_ticks;
    return buckets > timeline->buckets ? (uint32_t)buckets : timeline->buckets;
}
