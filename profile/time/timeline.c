/* Records when a profile's ticks were spent. timeline_runs.c reads that back. */
#include "profile/time/timeline.h"

#include "base/minmax.h"

/* The timeline may take an eighth of the limit, and at most 8 MiB, so that the file stays small enough to
 * send around. But no widening can bring it below one delta for each sample, so it always gets room for
 * about two. Its ceiling is a little above that of the stacks, since the last samples that fit need deltas
 * too. */
static struct mem_budget budget_for_deltas(struct profile *profile)
{
    const size_t most_bytes = 8 << 20;
    const size_t bytes_per_sample = 64;
    size_t own_bytes = min_u64(profile->limit_bytes / 8, most_bytes);
    own_bytes = max_u64(own_bytes, profile->totals.samples * bytes_per_sample);
    if (profile->is_supplement)
        own_bytes = profile->limit_bytes;
    size_t left_bytes = own_bytes - min_u64(table_allocated_bytes(&profile->timeline.deltas), own_bytes);
    struct mem_budget budget = budget_for_stacks(profile);
    budget.ceiling_bytes =
        min_u64(budget.ceiling_bytes + profile->limit_bytes / 32, *budget.used_bytes + left_bytes);
    return budget;
}

void profile_begin_timeline(struct profile *profile, uint64_t bucket_ticks)
{
    profile->timeline.bucket_ticks = bucket_ticks;
}

static void end_timeline(struct timeline *timeline)
{
    table_forget(&timeline->deltas);
    timeline->bucket_ticks = timeline->buckets = 0;
}

static void add_to_delta(struct timeline *timeline, uint32_t id, int64_t extra, int64_t step)
{
    struct timeline_delta *delta = table_row(&timeline->deltas, id);
    delta->extra += extra;
    delta->step += step;
}

static void double_buckets(struct timeline *timeline)
{
    uint32_t count = timeline->deltas.count;
    table_forget(&timeline->deltas);
    for (uint32_t id = 0; id < count; id++) {
        struct timeline_delta old = *(const struct timeline_delta *)table_row(&timeline->deltas, id);
        uint32_t to =
            table_intern(&timeline->deltas,
                         &(struct timeline_delta){.sample = old.sample, .bucket = old.bucket / 2}, NO_BUDGET);
        /* A step in the first bucket of a pair applied to the second, so the merged bucket gets it as extra.
         */
        add_to_delta(timeline, to, old.extra + (old.bucket % 2 ? 0 : old.step), 2 * old.step);
    }
    timeline->bucket_ticks *= 2;
    timeline->buckets = (timeline->buckets + 1) / 2;
}

void timeline_widen(struct profile *profile, uint64_t bucket_ticks)
{
    while (profile->timeline.bucket_ticks > 0 && profile->timeline.bucket_ticks < bucket_ticks)
        double_buckets(&profile->timeline);
}

void profile_set_times(struct profile *profile, const struct profile_times *times)
{
    profile->times = *times;
    timeline_widen(profile, (duration_in_ticks(times) + MAX_BUCKETS - 1) / MAX_BUCKETS);
}

/* ticks * part / whole, without overflow. */
static int64_t part_of(uint64_t ticks, uint64_t part, uint64_t whole)
{
    return ticks == whole ? (int64_t)part : (int64_t)(__extension__(unsigned __int128) ticks * part / whole);
}

/* False if the range ends past MAX_BUCKETS, or if its deltas do not fit. */
static bool try_add(struct profile *profile, uint32_t sample, uint64_t ticks, struct tick_range when)
{
    struct timeline *timeline = &profile->timeline;
    uint64_t width = timeline->bucket_ticks;
    uint64_t first = when.first_tick / width;
    uint64_t last = (when.first_tick + when.length - 1) / width;
    if (last >= MAX_BUCKETS)
        return false;
    uint32_t head =
        table_intern(&timeline->deltas, &(struct timeline_delta){.sample = sample, .bucket = (uint32_t)first},
                     budget_for_deltas(profile));
    uint32_t tail = head;
    if (last != first)
        tail = table_intern(&timeline->deltas,
                            &(struct timeline_delta){.sample = sample, .bucket = (uint32_t)last},
                            budget_for_deltas(profile));
    if (head == NO_ID || tail == NO_ID)
        return false;
    int64_t in_first = first == last ? 0 : part_of(ticks, (first + 1) * width - when.first_tick, when.length);
    int64_t each = last - first < 2 ? 0 : part_of(ticks, width, when.length);
    add_to_delta(timeline, head, in_first, each);
    add_to_delta(timeline, tail, (int64_t)ticks - in_first - each * (int64_t)(last - first), -each);
    if (last >= timeline->buckets)
        timeline->buckets = (uint32_t)last + 1;
    return true;
}

void timeline_add(struct profile *profile, uint32_t sample, uint64_t ticks, struct tick_range when)
{
    struct timeline *timeline = &profile->timeline;
    while (timeline->bucket_ticks > 0 && !try_add(profile, sample, ticks, when)) {
        bool is_one_bucket =
            timeline->buckets <= 1 && when.first_tick + when.length <= timeline->bucket_ticks;
        if (is_one_bucket || timeline->bucket_ticks > UINT64_MAX / 2)
            end_timeline(timeline);
        else
            double_buckets(timeline);
    }
}

bool timeline_restore(struct profile *profile, uint32_t sample, struct run run)
{
    struct timeline *timeline = &profile->timeline;
    struct mem_budget budget = budget_for_stacks(profile);
    uint32_t last = run.first_bucket + run.buckets - 1;
    uint32_t head = table_intern(
        &timeline->deltas, &(struct timeline_delta){.sample = sample, .bucket = run.first_bucket}, budget);
    uint32_t tail =
        table_intern(&timeline->deltas, &(struct timeline_delta){.sample = sample, .bucket = last}, budget);
    if (head == NO_ID || tail == NO_ID)
        return false;
    add_to_delta(timeline, head, (int64_t)run.ticks_each, (int64_t)run.ticks_each);
    add_to_delta(timeline, tail, 0, -(int64_t)run.ticks_each);
    if (last >= timeline->buckets)
        timeline->buckets = last + 1;
    return true;
}

void profile_add_during(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                        uint64_t ticks, struct tick_range when)
{
    if (ticks > 0)
        timeline_add(profile, samples_add(profile, labels, stack, ticks), ticks, when);
}

void profile_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    if (ticks == 0)
        return;
    if (profile->timeline.bucket_ticks > 0)
        end_timeline(&profile->timeline);
    samples_add(profile, labels, stack, ticks);
}
