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
    /* Checking an anchor costs about 50 ns, in cache and TLB misses. While no cold thread moves, a pass
     * checks about QUIET_SLICE anchors, but at least 1 in MAX_ANCHOR_ODDS. */
    QUIET_SLICE = 512,
    MAX_ANCHOR_ODDS = 4,
    PREFETCH_GROUP = 32, /* cold threads whose memory is prefetched together */
};

/* Holds copies of all that an anchor check needs, so that the check does not touch *sampled. */
struct cold_thread {
    uintptr_t id;
    struct jvm_frame_anchor anchor;
    struct sampled_thread *sampled;
    bool changes_in_place; /* see thread_snapshot_changes_in_place */
    bool is_busy;
};

struct thread_tiers {
    struct sampled_thread **hot;
    struct cold_thread *cold;
    size_t hot_count;
    size_t cold_count;
    size_t capacity;           /* of each list; enough for all threads, so a change of tier cannot fail */
    uint64_t fingerprint_odds; /* 1 or less at long intervals, where all threads stay hot */
    uint64_t last_tick;        /* of the previous pass */
    double ticks_per_pass;     /* a moving average; above 1 when passes are late */
    uint64_t next_cooling_tick;
    uint64_t quiet_tick; /* from this tick on we check only a slice, unless a cold thread moves before */
};

struct thread_tiers *thread_tiers_new(int64_t interval_ns)
{
    /* The longest average delay that we accept for a move that leaves the anchor unchanged. */
    const int64_t max_delay_ns = 320 * NS_PER_MS;
    struct thread_tiers *tiers = calloc(1, sizeof *tiers);
    if (tiers)
        tiers->fingerprint_odds = min_u64((uint64_t)(max_delay_ns / interval_ns), MAX_FINGERPRINT_ODDS);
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

static uint64_t anchor_odds(const struct thread_tiers *tiers, uint64_t tick)
{
    if (tick < tiers->quiet_tick)
        return 1;
    uint64_t max_odds = min_u64(MAX_ANCHOR_ODDS, tiers->fingerprint_odds);
    uint64_t odds = 1;
    while (odds < max_odds && odds * QUIET_SLICE < tiers->cold_count)
        odds++;
    return odds;
}

/* How long ago, on average, a change happened that each pass notices with these odds. */
static uint64_t average_delay_ticks(const struct thread_tiers *tiers, uint64_t odds)
{
    return (uint64_t)(((double)odds - 1) * tiers->ticks_per_pass + 0.5);
}

/* Cold threads that this pass checks next, by falling index. */
struct prefetch_group {
    uint64_t anchor_odds;
    size_t count;
    struct {
        size_t index;
        bool with_fingerprint; /* otherwise only the anchor is checked */
    } checks[PREFETCH_GROUP];
};

/* Samples a cold thread whose fingerprint is unchanged. Returns whether it may stay cold. */
static bool resample_cold_thread(const struct thread_tiers *tiers, struct sample_context *context,
                                 const struct cold_thread *cold)
{
    if (!cold->changes_in_place && !cold->is_busy)
        return true;
    struct sampled_thread *sampled = cold->sampled;
    uint64_t unchanged_since = sampled->unchanged_since;
    if (cold->changes_in_place)
        resample_unmoved_thread(context, sampled, average_delay_ticks(tiers, tiers->fingerprint_odds));
    else
        read_request_with_stack(context, sampled, /* has_moved: */ false);
    sample_request(context, sampled);
    return sampled->has_fingerprint && sampled->unchanged_since == unchanged_since &&
           jvm_anchor_unchanged(cold->id, &cold->anchor);
}

/* Checks a cold thread, and records a backdated sample if it has changed. Returns whether it may stay cold.
 */
static bool check_cold_thread(const struct thread_tiers *tiers, struct sample_context *context,
                              const struct cold_thread *cold, bool with_fingerprint, uint64_t anchor_odds)
{
    struct sampled_thread *sampled = cold->sampled;
    if (with_fingerprint && jvm_fingerprint_unchanged(&sampled->thread, &sampled->fingerprint))
        return resample_cold_thread(tiers, context, cold);
    bool same_anchor = jvm_anchor_unchanged(cold->id, &cold->anchor);
    if (same_anchor && !with_fingerprint)
        return true;
    uint64_t odds = same_anchor ? tiers->fingerprint_odds : anchor_odds;
    walk_blocked_thread(context, sampled, average_delay_ticks(tiers, odds), AT_TICK_UNREAD);
    sample_request(context, sampled);
    return false;
}

static void check_group(struct thread_tiers *tiers, struct sample_context *context,
                        const struct prefetch_group *group)
{
    /* Two rounds of prefetching: the list of a fingerprint's words, and then the stack words themselves. */
    for (size_t i = 0; i < group->count; i++)
        if (group->checks[i].with_fingerprint)
            __builtin_prefetch(tiers->cold[group->checks[i].index].sampled->fingerprint.words);
    for (size_t i = 0; i < group->count; i++)
        if (group->checks[i].with_fingerprint)
            jvm_fingerprint_prefetch(&tiers->cold[group->checks[i].index].sampled->fingerprint);
    for (size_t i = 0; i < group->count; i++) {
        const struct cold_thread *cold = &tiers->cold[group->checks[i].index];
        if (check_cold_thread(tiers, context, cold, group->checks[i].with_fingerprint, group->anchor_odds))
            continue;
        thread_tiers_make_hot(tiers, cold->sampled);
        tiers->quiet_tick = context->tick + 2 * ticks_until_cold(tiers);
    }
}

/* The slice that we check is contiguous. Neighbours in the list are mostly neighbours in memory too, and so
 * share pages and page table entries. */
static void check_cold_threads(struct thread_tiers *tiers, struct sample_context *context, uint64_t random)
{
    struct prefetch_group group = {.anchor_odds = anchor_odds(tiers, context->tick)};
    uint64_t slice = random_at(random, 0) % group.anchor_odds;
    size_t begin = tiers->cold_count * slice / group.anchor_odds;
    size_t end = tiers->cold_count * (slice + 1) / group.anchor_odds;
    /* Scaled, so that a thread's odds are fingerprint_odds however small the slice is. */
    uint64_t fingerprint_threshold = UINT64_MAX / tiers->fingerprint_odds * group.anchor_odds;
    for (size_t i = end; i-- > begin;) {
        bool with_fingerprint = hash_word(hash_word(random, i), 0) <= fingerprint_threshold;
        jvm_anchor_prefetch(tiers->cold[i].id);
        if (with_fingerprint) {
            __builtin_prefetch(&tiers->cold[i].sampled->thread);
            __builtin_prefetch(&tiers->cold[i].sampled->fingerprint);
            __builtin_prefetch(&tiers->cold[i].sampled->fingerprint.cpu_ns);
        }
        group.checks[group.count].index = i;
        group.checks[group.count].with_fingerprint = with_fingerprint;
        if (++group.count == PREFETCH_GROUP) {
            check_group(tiers, context, &group);
            group.count = 0;
        }
    }
    check_group(tiers, context, &group);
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
