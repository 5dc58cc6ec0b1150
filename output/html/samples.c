#include "output/html/samples.h"

#include <stdlib.h>

#include "analysis/pool/task_stacks.h"
#include "output/run_encoding.h"

/* What a pool's figures need to know of a sample's stack and name. page/data/written.js has the same bits. */
enum sample_trait {
    TRAIT_WAITS_FOR_WORK = 1, /* idle, and in Java code */
    TRAIT_MAY_BE_IDLE = 2,    /* busy, but its stack is cut or missing */
    TRAIT_FINITE_TASK = 4,    /* set only in pools whose executor was not read */
    TRAIT_TASK_NAME = 8,
    TRAIT_NO_STACK = 16,
};

enum { EXECUTOR_EVIDENCE = POOL_TASKS_WAITED | POOL_HAD_ROOM | POOL_FINISHED_TASKS | POOL_IN_FIRST_TASK };

/* The samples with hidden stacks that the page cannot tell apart. */
struct stackless_group {
    uint32_t labels, traits;
    uint32_t last_member; /* the head of its list; NO_ID if that is empty */
    uint64_t ticks;
};

struct stackless_member {
    uint32_t sample;
    uint32_t previous;
};

struct stackless_samples {
    struct intern_table groups;
    struct stackless_member *members;
    struct runs *runs;
    int64_t *steps; /* by bucket, how a group's level changes; all zero between groups */
};

static uint32_t traits_of(const struct profile *profile, const struct sample *sample)
{
    uint32_t stack = sample->stack;
    uint32_t traits = sample->labels.home ? TRAIT_TASK_NAME : 0;
    if (stack == STACK_OVERFLOW || call_tree_is_unknown(&profile->tree, stack))
        traits |= TRAIT_NO_STACK;
    if (sample->labels.idle)
        return stack != STACK_ROOT && *function_at(profile, stack) != '[' ? traits | TRAIT_WAITS_FOR_WORK
                                                                          : traits;
    if (stack == STACK_OVERFLOW || node_at(profile, stack)->root_kind != ROOT_PLAIN)
        traits |= TRAIT_MAY_BE_IDLE;
    bool has_executor = profile_facts_of_pool(profile, home_of(sample)).evidence & EXECUTOR_EVIDENCE;
    if (!has_executor && runs_finite_task(profile, stack))
        traits |= TRAIT_FINITE_TASK;
    return traits;
}

void page_put_samples(struct page_writer *writer, struct page_source *source)
{
    struct sample sample;
    for (size_t cursor = 0; page_next_sample(source, &cursor, &sample);) {
        json_number(&writer->json, page_labels_id(writer, source, &sample));
        json_number(&writer->json, source->stacks.numbers[sample.stack]);
        json_count(&writer->json, sample.ticks);
        json_number(&writer->json, traits_of(source->profile, &sample));
    }
}

/* False if memory is short. */
static bool group_samples(struct page_writer *writer, const struct page_source *source,
                          struct stackless_samples *all)
{
    struct sample sample;
    uint32_t count = 0;
    for (size_t cursor = 0; profile_next_sample(source->profile, &cursor, &sample);) {
        if (!page_hides_stack(source->profile, &sample))
            continue;
        struct stackless_group key = {.traits = traits_of(source->profile, &sample), .last_member = NO_ID};
        page_strip_sample(&sample);
        if (source->ignores_states)
            sample.labels.state = STATE_UNKNOWN;
        key.labels = page_labels_id(writer, source, &sample);
        uint32_t id = table_intern(&all->groups, &key, NO_BUDGET);
        if (id == NO_ID)
            return false;
        struct stackless_group *group = table_row(&all->groups, id);
        all->members[count] = (struct stackless_member){sample.id, group->last_member};
        group->last_member = count++;
        group->ticks += sample.ticks;
    }
    return true;
}

/* Writes the sum of the members' runs, as run_encode would. */
static void put_group_runs(struct json *json, const struct stackless_samples *all,
                           const struct stackless_group *group)
{
    uint32_t end = 0;
    for (uint32_t at = group->last_member; at != NO_ID; at = all->members[at].previous) {
        size_t count = 0;
        const struct run *runs = runs_of(all->runs, &(struct sample){.id = all->members[at].sample}, &count);
        for (const struct run *run = runs; run < runs + count; run++) {
            all->steps[run->first_bucket] += (int64_t)run->ticks_each;
            all->steps[run->first_bucket + run->buckets] -= (int64_t)run->ticks_each;
            end = (uint32_t)max_u64(end, run->first_bucket + run->buckets);
        }
    }
    int64_t level = 0;
    uint32_t first = 0;
    uint32_t previous_end = 0;
    for (uint32_t bucket = 0; bucket <= end; bucket++) {
        if (all->steps[bucket] == 0)
            continue;
        if (level > 0) {
            json_number(json, first - previous_end);
            json_number(json, bucket - first);
            json_number(json, level);
            previous_end = bucket;
        }
        level += all->steps[bucket];
        all->steps[bucket] = 0;
        first = bucket;
    }
}

static void put_groups(struct json *json, const struct stackless_samples *all)
{
    for (uint32_t id = 0; id < all->groups.count; id++) {
        const struct stackless_group *group = table_row(&all->groups, id);
        json_open(json, '[');
        json_number(json, group->labels);
        json_count(json, group->ticks);
        json_number(json, group->traits);
        put_group_runs(json, all, group);
        json_close(json, ']');
    }
}

void page_put_stackless_samples(struct page_writer *writer, struct page_source *source)
{
    const struct profile *profile = source->profile;
    size_t count = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        count += page_hides_stack(profile, &sample);
    if (count == 0)
        return;
    struct stackless_samples all = {
        .groups = EMPTY_TABLE(struct stackless_group, 2),
        .members = calloc(count, sizeof *all.members),
        .runs = runs_new(profile),
        .steps = calloc((size_t)profile->timeline.buckets + 1, sizeof *all.steps),
    };
    if (all.members && all.runs && all.steps && group_samples(writer, source, &all))
        put_groups(&writer->json, &all);
    else
        writer->out_of_memory = true;
    table_clear(&all.groups);
    free(all.members);
    runs_free(all.runs);
    free(all.steps);
}

static void put_runs(struct json *json, const struct profile *profile, const struct runs *runs)
{
    struct sample sample;
    json_open(json_key(json, "runs"), '[');
    for (size_t cursor = 0; profile_next_kept_sample(profile, &cursor, &sample);) {
        size_t count = 0;
        const struct run *own = runs_of(runs, &sample, &count);
        json_count(json, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t numbers[NUMBERS_PER_RUN];
            run_encode(own, i, numbers);
            for (size_t j = 0; j < NUMBERS_PER_RUN; j++)
                json_count(json, numbers[j]);
        }
    }
    json_close(json, ']');
}

void page_put_timeline(struct page_writer *writer, const struct page_source *source)
{
    const struct profile *profile = source->profile;
    struct json *json = &writer->json;
    uint32_t buckets = timeline_buckets(profile);
    if (buckets < 2)
        return;
    struct runs *runs = runs_new(profile);
    if (!runs) {
        writer->out_of_memory = true;
        return;
    }
    json_open(json_key(json, "timeline"), '{');
    json_count(json_key(json, "bucketTicks"), profile->timeline.bucket_ticks);
    json_number(json_key(json, "buckets"), buckets);
    put_runs(json, profile, runs);
    json_close(json, '}');
    runs_free(runs);
}
