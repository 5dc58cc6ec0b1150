#include "analysis/time/time_series.h"

#include <stdlib.h>
#include <string.h>

#include "base/minmax.h"

/* How a series' level changes at the start of a bucket. */
struct level_step {
    bool exists; /* true also if the changes of several samples cancel out */
    int64_t change;
};

static bool is_virtual_thread_root(const char *function)
{
    return strstr(function, "java.lang.VirtualThread") || strstr(function, "jdk.internal.vm.Continuation");
}

/* Returns a flag for each stack: whether it is a virtual thread's. NULL if memory is short. */
static bool *find_virtual_stacks(const struct profile *profile)
{
    bool *is_virtual = calloc(profile->tree.nodes.count, sizeof *is_virtual);
    if (!is_virtual)
        return NULL;
    for (uint32_t stack = STACK_ROOT + 1; stack < profile->tree.nodes.count; stack++) {
        uint32_t caller = node_at(profile, stack)->parent;
        if (caller == STACK_ROOT)
            is_virtual[stack] = is_virtual_thread_root(function_at(profile, stack));
        else
            is_virtual[stack] = is_virtual[caller];
    }
    return is_virtual;
}

/* Adds the sample to its pool's list, and returns the pool. NULL if memory is short. */
static struct indexed_pool *add_to_pool(struct series_index *index, const struct sample *sample,
                                        uint32_t position)
{
    struct indexed_pool new_pool = {
        .name = strings_intern(&index->names, home_of(sample), NO_BUDGET),
        .first_sample = NO_ID,
        .first_cause = NO_ID,
        .first_bucket = UINT32_MAX,
    };
    if (new_pool.name == NO_ID)
        return NULL;
    uint32_t id = table_intern(&index->pools, &new_pool, NO_BUDGET);
    if (id == NO_ID)
        return NULL;
    struct indexed_pool *pool = table_row(&index->pools, id);
    index->samples[position].next_in_pool = pool->first_sample;
    pool->first_sample = position;

    size_t count = 0;
    const struct run *runs = runs_of(index->runs, sample, &count);
    if (count > 0) {
        const struct run *last = &runs[count - 1];
        pool->first_bucket = (uint32_t)min_u64(pool->first_bucket, runs->first_bucket);
        pool->end_bucket = (uint32_t)max_u64(pool->end_bucket, last->first_bucket + last->buckets);
    }
    return pool;
}

/* Adds a busy sample to its cause's list. False if memory is short. */
static bool add_to_cause(struct series_index *index, const struct sample *sample, uint32_t position,
                         const struct indexed_pool *pool, struct call_site site)
{
    struct indexed_cause new_cause = {.pool = table_find(&index->pools, pool), .first_sample = NO_ID};
    if (!cause_key_of_sample(&new_cause.key, &index->names, sample, site))
        return false;
    uint32_t id = table_intern(&index->causes, &new_cause, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct indexed_cause *cause = table_row(&index->causes, id);
    index->samples[position].cause = id;
    index->samples[position].next_in_cause = cause->first_sample;
    cause->first_sample = position;
    return true;
}

static bool add_samples(struct series_index *index, const struct profile *profile,
                        const struct call_sites *sites, const bool *is_virtual)
{
    struct sample sample;
    uint32_t position = 0;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample); position++) {
        index->samples[position] = (struct indexed_sample){.id = sample.id, .cause = NO_ID};
        struct indexed_pool *pool = add_to_pool(index, &sample, position);
        if (!pool)
            return false;
        pool->has_virtual_threads |= is_virtual[sample.stack];
        if (sample.labels.idle || sample.labels.out_of_focus)
            continue;
        if (!add_to_cause(index, &sample, position, pool, call_site_of(sites, sample.stack)))
            return false;
        pool->busy_ticks += sample.ticks;
        if (pool->first_cause == NO_ID)
            pool->first_cause = index->samples[position].cause;
    }
    return true;
}

static struct indexed_cause *cause_at(const struct series_index *index, uint32_t id)
{
    return id == NO_ID ? NULL : table_row(&index->causes, id);
}

static int compare_cause_keys(const void *left, const void *right, void *index)
{
    return memcmp(&cause_at(index, *(const uint32_t *)left)->key,
                  &cause_at(index, *(const uint32_t *)right)->key, sizeof(struct cause_key));
}

/* Lists the parts that each cause has in different pools. False if memory is short. */
static bool link_parts(struct series_index *index)
{
    uint32_t count = index->causes.count;
    uint32_t *ids = calloc(count + (size_t)1, sizeof *ids);
    if (!ids)
        return false;
    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof *ids, compare_cause_keys, index);
    for (uint32_t i = 0; i < count; i++) {
        struct indexed_cause *part = cause_at(index, ids[i]);
        part->next_part = NO_ID;
        part->first_part = ids[i];
        if (i > 0 && compare_cause_keys(&ids[i - 1], &ids[i], index) == 0) {
            struct indexed_cause *previous = cause_at(index, ids[i - 1]);
            previous->next_part = ids[i];
            part->first_part = previous->first_part;
        }
    }
    free(ids);
    return true;
}

bool series_index_init(struct series_index *index, const struct profile *profile,
                       const struct call_sites *sites)
{
    size_t max_steps = (size_t)profile->timeline.buckets + 1;
    *index = (struct series_index){
        .runs = runs_new(profile),
        .names = strings_empty(),
        .pools = EMPTY_TABLE(struct indexed_pool, 1),
        .causes = EMPTY_TABLE(struct indexed_cause, 1 + CAUSE_KEY_WORDS),
        .samples = calloc(profile->totals.samples + 1, sizeof(struct indexed_sample)),
        .steps = calloc(max_steps, sizeof(struct level_step)),
        .step_buckets = calloc(max_steps, sizeof(uint32_t)),
    };
    if (!index->runs || !index->samples || !index->steps || !index->step_buckets)
        return false;
    bool *is_virtual = find_virtual_stacks(profile);
    if (!is_virtual)
        return false;
    bool ok = add_samples(index, profile, sites, is_virtual);
    free(is_virtual);
    return ok && link_parts(index);
}

void series_index_clear(struct series_index *index)
{
    runs_free(index->runs);
    strings_clear(&index->names);
    table_clear(&index->pools);
    table_clear(&index->causes);
    free(index->samples);
    free(index->steps);
    free(index->step_buckets);
}

struct series_id series_of_cause(const struct series_index *index, uint32_t cause)
{
    const struct indexed_cause *row = cause_at(index, cause);
    return (struct series_id){
        .kind = SERIES_CAUSE, .pool = table_row(&index->pools, row->pool), .cause = row};
}

/* A series that spans pools is the sum of one series for each. Moves on to the next; false at the end. */
static bool next_pool(const struct series_index *index, struct series_id *series)
{
    if (!series->spans_pools || series->cause->next_part == NO_ID)
        return false;
    series->cause = cause_at(index, series->cause->next_part);
    series->pool = table_row(&index->pools, series->cause->pool);
    return true;
}

struct indexed_pool pools_of_series(const struct series_index *index, struct series_id series)
{
    struct indexed_pool sum = *series.pool;
    while (next_pool(index, &series)) {
        sum.first_bucket = (uint32_t)min_u64(sum.first_bucket, series.pool->first_bucket);
        sum.end_bucket = (uint32_t)max_u64(sum.end_bucket, series.pool->end_bucket);
        sum.has_virtual_threads |= series.pool->has_virtual_threads;
        sum.busy_ticks += series.pool->busy_ticks;
    }
    return sum;
}

bool series_has_pool(const struct series_index *index, struct series_id series,
                     const struct indexed_pool *pool)
{
    while (series.pool != pool)
        if (!next_pool(index, &series))
            return false;
    return true;
}

bool series_has_busy_sample(const struct series_index *index, struct series_id series, size_t position)
{
    const struct indexed_cause *cause = cause_at(index, index->samples[position].cause);
    if (series.kind != SERIES_CAUSE)
        return table_row(&index->pools, cause->pool) == series.pool;
    return series.spans_pools ? cause->first_part == series.cause->first_part : cause == series.cause;
}

static void add_step(const struct series_index *index, size_t *step_count, uint32_t bucket, int64_t change)
{
    struct level_step *step = &index->steps[bucket];
    if (!step->exists)
        index->step_buckets[(*step_count)++] = bucket;
    step->exists = true;
    step->change += change;
}

static void add_steps_of_sample(const struct series_index *index, size_t *step_count, uint32_t sample_id)
{
    size_t count = 0;
    const struct run *runs = runs_of(index->runs, &(struct sample){.id = sample_id}, &count);
    for (const struct run *run = runs; run < runs + count; run++) {
        add_step(index, step_count, run->first_bucket, (int64_t)run->ticks_each);
        add_step(index, step_count, run->first_bucket + run->buckets, -(int64_t)run->ticks_each);
    }
}

static int compare_buckets(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void add_steps_of_pool(const struct series_index *index, size_t *step_count, struct series_id series)
{
    bool is_cause = series.kind == SERIES_CAUSE;
    uint32_t position = is_cause ? series.cause->first_sample : series.pool->first_sample;
    while (position != NO_ID) {
        const struct indexed_sample *sample = &index->samples[position];
        if (series.kind == SERIES_POOL_SIZE || sample->cause != NO_ID)
            add_steps_of_sample(index, step_count, sample->id);
        position = is_cause ? sample->next_in_cause : sample->next_in_pool;
    }
}

/* Fills index->steps, and index->step_buckets in order. Returns the number of steps. */
static size_t collect_steps(const struct series_index *index, struct series_id series,
                            const struct indexed_pool *range)
{
    size_t step_count = 0;
    add_step(index, &step_count, range->first_bucket, 0);
    add_step(index, &step_count, range->end_bucket, 0);
    do
        add_steps_of_pool(index, &step_count, series);
    while (next_pool(index, &series));
    qsort(index->step_buckets, step_count, sizeof *index->step_buckets, compare_buckets);
    return step_count;
}

size_t series_read(const struct series_index *index, struct series_id series, struct run *runs)
{
    struct indexed_pool range = pools_of_series(index, series);
    if (range.end_bucket == 0)
        return 0;
    size_t step_count = collect_steps(index, series, &range);
    int64_t level = 0;
    for (size_t i = 0; i < step_count; i++) {
        uint32_t bucket = index->step_buckets[i];
        level += index->steps[bucket].change;
        index->steps[bucket] = (struct level_step){0};
        if (i + 1 < step_count)
            runs[i] = (struct run){
                .first_bucket = bucket,
                .buckets = index->step_buckets[i + 1] - bucket,
                .ticks_each = (uint64_t)level,
            };
    }
    return step_count - 1;
}
