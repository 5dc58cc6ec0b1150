#include "agent/platform/thread_tiers.h"

#include <stdlib.h>

#include "agent/platform/cold_threads.h"
#include "agent/platform/request_sampling.h"
#include "agent/platform/thread_sampling.h"
#include "base/hash.h"

enum {
    MIN_STACK_GROUP = 32,      /* among this many threads in one stack, the errors of dating average out */
    MAX_HOT_RARE_STACKS = 256, /* so many unchanged threads outside such groups stay hot */
    MAX_HOT_CONTENDERS = 512,  /* and so many waiters for locks, since the owner moves while they do not */
    MAX_HOT_REQUESTS = 512,    /* see request_needs_each_tick */
    PREFETCH_STEP = 2,         /* in hot threads, from one round of prefetching to the next */
};

struct thread_tiers {
    struct sampled_thread **hot;
    size_t hot_count;
    struct cold_threads *cold;
    size_t capacity; /* of each list; enough for all threads, so a change of tier cannot fail */
    uint64_t next_cooling_tick;
};

struct thread_tiers *thread_tiers_new(int64_t interval_ns)
{
    struct thread_tiers *tiers = calloc(1, sizeof *tiers);
    if (!tiers)
        return NULL;
    tiers->cold = cold_threads_new(interval_ns);
    if (tiers->cold)
        return tiers;
    free(tiers);
    return NULL;
}

void thread_tiers_free(struct thread_tiers *tiers)
{
    if (!tiers)
        return;
    free(tiers->hot);
    cold_threads_free(tiers->cold);
    free(tiers);
}

static void add_hot(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    sampled->is_cold = false;
    sampled->tier_index = tiers->hot_count++;
    tiers->hot[sampled->tier_index] = sampled;
}

static bool grow(struct thread_tiers *tiers)
{
    size_t capacity = tiers->capacity * 2 + 64;
    struct sampled_thread **hot = realloc(tiers->hot, capacity * sizeof(struct sampled_thread *));
    if (!hot)
        return false;
    tiers->hot = hot;
    if (!cold_threads_reserve(tiers->cold, capacity))
        return false;
    tiers->capacity = capacity;
    return true;
}

bool thread_tiers_add(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    if (tiers->hot_count + cold_threads_count(tiers->cold) == tiers->capacity && !grow(tiers))
        return false;
    add_hot(tiers, sampled);
    return true;
}

/* The last thread of the list fills the hole, so loops that remove threads must run backwards. */
void thread_tiers_remove(struct thread_tiers *tiers, const struct sampled_thread *sampled)
{
    size_t index = sampled->tier_index;
    if (sampled->is_cold) {
        cold_threads_remove(tiers->cold, sampled);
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

static void make_cold(struct thread_tiers *tiers, struct sampled_thread *sampled)
{
    thread_tiers_remove(tiers, sampled);
    sampled->is_cold = true;
    sampled->was_long_idle = thread_snapshot_is_idle(sampled->snapshot);
    cold_threads_add(tiers->cold, sampled);
}

size_t thread_tiers_cold_count(const struct thread_tiers *tiers)
{
    return cold_threads_count(tiers->cold);
}

/* Between two passes, the application pushes our memory out of the caches. */
static void prefetch_thread(const struct sampled_thread *sampled)
{
    for (size_t at = 0; at < sizeof *sampled; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)sampled + at);
}

uint64_t thread_tiers_collect(struct thread_tiers *tiers, struct sample_context *context)
{
    uint64_t first_pending = UINT64_MAX;
    for (size_t i = 0; i < tiers->hot_count; i++) {
        if (i + PREFETCH_STEP < tiers->hot_count)
            prefetch_thread(tiers->hot[i + PREFETCH_STEP]);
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
    size_t first = count ? random % count : 0;
    for (size_t i = first; i < first + count; i++) {
        const struct sampled_thread *later = tiers->hot[(i + 2 * PREFETCH_STEP) % count];
        __builtin_prefetch(later->fingerprint.words);
        __builtin_prefetch(later->request);
        __builtin_prefetch(later->request_cache);
        jvm_anchor_prefetch(later->thread.id);
        jvm_fingerprint_prefetch(&tiers->hot[(i + PREFETCH_STEP) % count]->fingerprint);
        sample_thread(context, tiers->hot[i % count]);
    }
}

static bool is_unchanged_for(const struct sampled_thread *sampled, uint64_t ticks, uint64_t tick)
{
    return sampled->has_fingerprint && !sampled->slot && sampled->snapshot.state != STATE_RUNNING &&
           tick - sampled->unchanged_since >= ticks;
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
    uint64_t age = cold_threads_usual_age(tiers->cold);
    size_t hot_rare_stacks = 0;
    size_t hot_contenders = 0;
    size_t hot_requests = 0;
    for (size_t i = tiers->hot_count; i-- > 0;) {
        struct sampled_thread *sampled = tiers->hot[i];
        if (!is_unchanged_for(sampled, age, tick))
            continue;
        bool has_rare_stack = group_sizes[sampled->snapshot.stack % BUCKETS] < MIN_STACK_GROUP;
        if (sampled->snapshot.contention && hot_contenders < MAX_HOT_CONTENDERS)
            hot_contenders++;
        else if (request_needs_each_tick(sampled, tick) && hot_requests < MAX_HOT_REQUESTS)
            hot_requests++;
        else if (has_rare_stack && hot_rare_stacks < MAX_HOT_RARE_STACKS)
            hot_rare_stacks++;
        else
            make_cold(tiers, sampled);
    }
    tiers->next_cooling_tick = tick + age / 2;
}

/* A thread that has left a long idle time for a task will probably be idle for long again. */
static void make_returned_threads_cold(struct thread_tiers *tiers, uint64_t tick)
{
    uint64_t age = cold_threads_least_age(tiers->cold);
    for (size_t i = tiers->hot_count; i-- > 0;) {
        struct sampled_thread *sampled = tiers->hot[i];
        if (sampled->was_long_idle && is_unchanged_for(sampled, age, tick) &&
            thread_snapshot_is_idle(sampled->snapshot))
            make_cold(tiers, sampled);
    }
}

void thread_tiers_sample(struct thread_tiers *tiers, struct sample_context *context, uint64_t random)
{
    if (cold_threads_usual_age(tiers->cold) > 0 && context->tick >= tiers->next_cooling_tick)
        make_unchanged_threads_cold(tiers, context->tick);
    make_returned_threads_cold(tiers, context->tick);
    /* A request begins among the cold threads and ends among the hot ones. If those always came first, each
     * request would be too long by the time between the two. */
    bool hot_first = hash_word(random, 1) >> 63;
    if (hot_first)
        sample_hot_threads(tiers, context, random);
    struct sampled_thread *moved = cold_threads_check(tiers->cold, context, random);
    if (!hot_first)
        sample_hot_threads(tiers, context, random);
    for (; moved; moved = moved->next_moved)
        thread_tiers_make_hot(tiers, moved);
}
