#include "agent/platform/thread_tiers.h"

#include <stdlib.h>

#include "agent/platform/blocked_sampling.h"
#include "agent/platform/request_sampling.h"
#include "agent/platform/thread_sampling.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/minmax.h"

/* "Odds" of N mean a chance of 1 in N in each pass. */
enum {
    MAX_FINGERPRINT_ODDS = 32,
    /* A thread becomes cold after this many times fingerprint_odds unchanged ticks. Its open batch is then
     * long enough for a move to be backdated into it. */
    COLD_FACTOR = 4,
    MIN_STACK_GROUP = 32,      /* among this many threads in one stack, the errors of dating average out */
    MAX_HOT_RARE_STACKS = 256, /* so many unchanged threads outside such groups stay hot */
    MAX_HOT_CONTENDERS =
        512,                /* so many waiters for locks stay hot, since the owner moves while they do not */
    MAX_HOT_REQUESTS = 512, /* see request_needs_each_tick */
    /* Checking an anchor costs a TLB miss. While no cold thread moves, a pass checks about QUIET_ANCHORS of
     * them, but no slice waits for more than MAX_GAP passes. */
    QUIET_ANCHORS = 512,
    MAX_GAP = 7,
    SLICES = 16,
    PREFETCH_DISTANCE = 16, /* in cold threads, when their anchors are checked */
    PREFETCH_GROUP = 16,    /* cold threads whose fingerprints are prefetched together */
};

/* Holds copies of all that an anchor check needs, so that the check does not touch *sampled. */
struct cold_thread {
    uintptr_t id;
    struct jvm_frame_anchor anchor;
    struct sampled_thread *sampled;
    bool changes_in_place; /* see thread_snapshot_changes_in_place */
    bool is_busy;
    bool has_moved; /* in this pass */
};

struct thread_tiers {
    struct sampled_thread **hot;
    struct cold_thread *cold;
    struct sampled_thread *moved; /* during a pass, the cold threads that become hot at its end */
    size_t hot_count;
    size_t cold_count;
    size_t capacity;           /* of each list; enough for all threads, so a change of tier cannot fail */
    uint64_t fingerprint_odds; /* 1 or less at long intervals, where all threads stay hot */
    uint64_t max_gap;          /* the most passes from one check of a slice to the next */
    uint64_t skipped_passes[SLICES]; /* since each slice's last check */
    uint64_t last_tick;              /* of the previous pass */
    double ticks_per_pass;           /* a moving average; above 1 when passes are late */
    uint64_t next_cooling_tick;
    uint64_t quiet_tick; /* from this tick on we check only some slices, unless a cold thread moves before */
};

struct thread_tiers *thread_tiers_new(int64_t interval_ns)
{
    /* The longest average delay that we accept for a move that leaves the anchor unchanged. */
    const int64_t max_delay_ns = 320 * NS_PER_MS;
    const int64_t max_gap_ns = 70 * NS_PER_MS; /* so that no request of 100 ms is missed */
    struct thread_tiers *tiers = calloc(1, sizeof *tiers);
    if (!tiers)
        return NULL;
    tiers->fingerprint_odds = min_u64((uint64_t)(max_delay_ns / interval_ns), MAX_FINGERPRINT_ODDS);
    tiers->max_gap = min_u64((uint64_t)(max_gap_ns / interval_ns), MAX_GAP);
    return tiers;
}

void thread_tiers_free(struct thread_tiers *tiers)
{
    if (!tiers)
        return;
    free(tiers->hot);
    free(tiers->cold);
    free(tiers);
}

static void add_hot(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    sampled->is_cold = false;
    sampled->tier_index = tiers->hot_count++;
    tiers->hot[sampled->tier_index] = sampled;
}

static void add_cold(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    sampled->is_cold = true;
    sampled->tier_index = tiers->cold_count++;
    tiers->cold[sampled->tier_index] = (struct cold_thread){
        .id = sampled->thread.id,
        .anchor = sampled->fingerprint.anchor,
        .sampled = sampled,
        .changes_in_place = thread_snapshot_changes_in_place(sampled->snapshot),
        .is_busy = !thread_snapshot_is_idle(sampled->snapshot),
    };
}

static bool grow(struct thread_tiers *tiers)
{
    size_t capacity = tiers->capacity * 2 + 64;
    struct sampled_thread **hot = realloc(tiers->hot, capacity * sizeof(struct sampled_thread *));
    if (!hot)
        return false;
    tiers->hot = hot;
    struct cold_thread *cold = realloc(tiers->cold, capacity * sizeof *cold);
    if (!cold)
        return false;
    tiers->cold = cold;
    tiers->capacity = capacity;
    return true;
}

bool thread_tiers_add(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    if (tiers->hot_count + tiers->cold_count == tiers->capacity && !grow(tiers))
        return false;
    add_hot(tiers, sampled);
    return true;
}

/* The last thread of the list fills the hole, so loops that remove threads must run backwards. */
void thread_tiers_remove(struct thread_tiers *tiers, const struct sampled_thread *sampled)
{
    size_t index = sampled->tier_index;
    if (sampled->is_cold) {
        tiers->cold[index] = tiers->cold[--tiers->cold_count];
        tiers->cold[index].sampled->tier_index = index;
    } else {
        tiers->hot[index] = tiers->hot[--tiers->hot_count];
        tiers->hot[index]->tier_index = index;
    }
}

void thread_tiers_make_hot(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    thread_tiers_remove(tiers, sampled);
    add_hot(tiers, sampled);
}

size_t thread_tiers_cold_count(const struct thread_tiers *tiers)
{
    return tiers->cold_count;
}

uint64_t thread_tiers_collect(struct thread_tiers *tiers, struct sample_context *context)
{
    uint64_t first_pending = UINT64_MAX;
    for (size_t i = 0; i < tiers->hot_count; i++) {
        struct sampled_thread *sampled = tiers->hot[i];
        collect_pending_stack(context, sampled);
        if (sampled_thread_awaits_stack(sampled))
            first_pending = min_u64(first_pending, sampled->first_tick);
    }
    return first_pending;
}

/* Starts at a random thread, so that all have the same chance if signal slots run out. */
static void sample_hot_threads(struct thread_tiers *tiers, struct sample_context *context, uint64_t random)
{
    size_t count = tiers->hot_count;
    size_t next = count ? random % count : 0;
    for (size_t i = 0; i < count; i++) {
        struct sampled_thread *sampled = tiers->hot[next];
        next = next + 1 < count ? next + 1 : 0;
        jvm_anchor_prefetch(tiers->hot[next]->thread.id);
        jvm_fingerprint_prefetch(&tiers->hot[next]->fingerprint);
        sample_thread(context, sampled);
    }
}

static uint64_t ticks_until_cold(const struct thread_tiers *tiers)
{
    return COLD_FACTOR * tiers->fingerprint_odds;
}

/* The odds that this pass checks the slice. They shrink with each pass that skips it, so that each gap from 1
 * to the longest is equally likely. */
static uint64_t slice_odds(const struct thread_tiers *tiers, size_t slice, uint64_t tick)
{
    if (tick < tiers->quiet_tick || tiers->cold_count <= QUIET_ANCHORS)
        return 1;
    uint64_t longest_gap = min_u64(2 * tiers->cold_count / QUIET_ANCHORS, tiers->max_gap);
    return longest_gap > tiers->skipped_passes[slice] ? longest_gap - tiers->skipped_passes[slice] : 1;
}

/* How long ago, on average, a change happened that each pass notices with these odds. */
static uint64_t average_delay_ticks(const struct thread_tiers *tiers, uint64_t odds)
{
    return (uint64_t)(((double)odds - 1) * tiers->ticks_per_pass + 0.5);
}

/* A part of the cold list that this pass checks. Neighbours in the list are mostly neighbours in memory too,
 * and so share page table entries. */
struct slice_check {
    size_t begin;
    size_t end;
    uint64_t anchor_odds;
    size_t stride; /* of the threads whose fingerprints are checked too */
};

static uint64_t fingerprint_delay_ticks(const struct thread_tiers *tiers, const struct slice_check *slice)
{
    return average_delay_ticks(tiers, slice->anchor_odds * slice->stride);
}

/* The thread stays in the cold list until the end of the pass, so that no other thread changes its place. */
static void note_move(struct thread_tiers *tiers, struct cold_thread *cold)
{
    cold->has_moved = true;
    cold->sampled->next_moved = tiers->moved;
    tiers->moved = cold->sampled;
}

static void sample_moved_thread(struct thread_tiers *tiers, struct sample_context *context,
                                struct cold_thread *cold, uint64_t delay_ticks)
{
    walk_blocked_thread(context, cold->sampled, delay_ticks, AT_TICK_UNREAD);
    sample_request(context, cold->sampled);
    note_move(tiers, cold);
}

static void check_anchors(struct thread_tiers *tiers, struct sample_context *context,
                          const struct slice_check *slice)
{
    for (size_t i = slice->begin; i < slice->end; i++) {
        if (i + PREFETCH_DISTANCE < slice->end)
            jvm_anchor_prefetch(tiers->cold[i + PREFETCH_DISTANCE].id);
        struct cold_thread *cold = &tiers->cold[i];
        if (!jvm_anchor_unchanged(cold->id, &cold->anchor))
            sample_moved_thread(tiers, context, cold, average_delay_ticks(tiers, slice->anchor_odds));
    }
}

/* Samples a cold thread whose fingerprint is unchanged. Returns whether it may stay cold. */
static bool resample_cold_thread(struct sample_context *context, const struct cold_thread *cold,
                                 uint64_t delay_ticks)
{
    if (!cold->changes_in_place && !cold->is_busy)
        return true;
    struct sampled_thread *sampled = cold->sampled;
    uint64_t unchanged_since = sampled->unchanged_since;
    if (cold->changes_in_place)
        resample_unmoved_thread(context, sampled, delay_ticks);
    else
        read_request_with_stack(context, sampled, /* has_moved: */ false);
    sample_request(context, sampled);
    return sampled->has_fingerprint && sampled->unchanged_since == unchanged_since &&
           jvm_anchor_unchanged(cold->id, &cold->anchor);
}

static void check_fingerprint(struct thread_tiers *tiers, struct sample_context *context,
                              const struct slice_check *slice, struct cold_thread *cold)
{
    uint64_t delay_ticks = fingerprint_delay_ticks(tiers, slice);
    if (jvm_fingerprint_unchanged(&cold->sampled->thread, &cold->sampled->fingerprint)) {
        if (!resample_cold_thread(context, cold, delay_ticks))
            note_move(tiers, cold);
        return;
    }
    /* If its anchor has changed too, that was within this pass. */
    bool same_anchor = jvm_anchor_unchanged(cold->id, &cold->anchor);
    sample_moved_thread(tiers, context, cold, same_anchor ? delay_ticks : 0);
}

/* Checks every stride-th thread from `begin` on, in groups, so that their cache misses overlap. */
static void check_fingerprints(struct thread_tiers *tiers, struct sample_context *context,
                               const struct slice_check *slice, size_t begin)
{
    size_t stride = slice->stride;
    for (; begin < slice->end; begin += PREFETCH_GROUP * stride) {
        size_t end = min_u64(begin + PREFETCH_GROUP * stride, slice->end);
        /* Each round of prefetching needs what the one before it has loaded. */
        for (size_t i = begin; i < end; i += stride) {
            __builtin_prefetch(&tiers->cold[i].sampled->thread);
            __builtin_prefetch(&tiers->cold[i].sampled->fingerprint);
            __builtin_prefetch(&tiers->cold[i].sampled->fingerprint.cpu_ns);
        }
        for (size_t i = begin; i < end; i += stride)
            __builtin_prefetch(tiers->cold[i].sampled->fingerprint.words);
        for (size_t i = begin; i < end; i += stride)
            jvm_fingerprint_prefetch(&tiers->cold[i].sampled->fingerprint);
        for (size_t i = begin; i < end; i += stride)
            if (!tiers->cold[i].has_moved)
                check_fingerprint(tiers, context, slice, &tiers->cold[i]);
    }
}

static void check_cold_threads(struct thread_tiers *tiers, struct sample_context *context, uint64_t random)
{
    for (size_t i = 0; i < SLICES; i++) {
        uint64_t odds = slice_odds(tiers, i, context->tick);
        if (random_at(random, 2 * i) % odds != 0) {
            tiers->skipped_passes[i]++;
            continue;
        }
        tiers->skipped_passes[i] = 0;
        struct slice_check slice = {
            .begin = tiers->cold_count * i / SLICES,
            .end = tiers->cold_count * (i + 1) / SLICES,
            .anchor_odds = odds,
            .stride = tiers->fingerprint_odds / odds,
        };
        check_anchors(tiers, context, &slice);
        check_fingerprints(tiers, context, &slice, slice.begin + random_at(random, 2 * i + 1) % slice.stride);
    }
    if (tiers->moved)
        tiers->quiet_tick = context->tick + 2 * ticks_until_cold(tiers);
    for (; tiers->moved; tiers->moved = tiers->moved->next_moved)
        thread_tiers_make_hot(tiers, tiers->moved);
}

static bool is_long_unchanged(const struct thread_tiers *tiers, const struct sampled_thread *sampled,
                              uint64_t tick)
{
    return sampled->has_fingerprint && !sampled->slot && sampled->snapshot.state != STATE_RUNNING &&
           tick - sampled->unchanged_since >= ticks_until_cold(tiers);
}

static void make_unchanged_threads_cold(struct thread_tiers *tiers, uint64_t tick)
{
    enum { BUCKETS = 4096 };
    uint8_t group_sizes[BUCKETS] = {0}; /* hot threads by stack id; counts only up to MIN_STACK_GROUP */
    for (size_t i = 0; i < tiers->hot_count; i++) {
        uint8_t *size = &group_sizes[tiers->hot[i]->snapshot.stack % BUCKETS];
        if (*size < MIN_STACK_GROUP)
            (*size)++;
    }
    size_t hot_rare_stacks = 0;
    size_t hot_contenders = 0;
    size_t hot_requests = 0;
    for (size_t i = tiers->hot_count; i-- > 0;) {
        struct sampled_thread *sampled = tiers->hot[i];
        if (!is_long_unchanged(tiers, sampled, tick))
            continue;
        bool has_rare_stack = group_sizes[sampled->snapshot.stack % BUCKETS] < MIN_STACK_GROUP;
        if (sampled->snapshot.contention && hot_contenders < MAX_HOT_CONTENDERS) {
            hot_contenders++;
        } else if (request_needs_each_tick(sampled, tick) && hot_requests < MAX_HOT_REQUESTS) {
            hot_requests++;
        } else if (has_rare_stack && hot_rare_stacks < MAX_HOT_RARE_STACKS) {
            hot_rare_stacks++;
        } else {
            thread_tiers_remove(tiers, sampled);
            add_cold(tiers, sampled);
        }
    }
    tiers->next_cooling_tick = tick + ticks_until_cold(tiers) / 2;
}

void thread_tiers_sample(struct thread_tiers *tiers, struct sample_context *context, uint64_t random)
{
    /* Capped, so that the backdating cannot exceed the time for which a cold thread has been unchanged. */
    uint64_t ticks = min_u64(context->tick - tiers->last_tick, COLD_FACTOR);
    tiers->ticks_per_pass += ((double)ticks - tiers->ticks_per_pass) / MAX_FINGERPRINT_ODDS;
    tiers->last_tick = context->tick;

    bool has_cold_tier = tiers->fingerprint_odds > 1;
    if (has_cold_tier && context->tick >= tiers->next_cooling_tick)
        make_unchanged_threads_cold(tiers, context->tick);
    sample_hot_threads(tiers, context, random);
    if (has_cold_tier)
        check_cold_threads(tiers, context, random);
}
