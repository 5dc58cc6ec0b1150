#include "agent/platform/cold_threads.h"

#include <stdlib.h>

#include "agent/platform/blocked_sampling.h"
#include "agent/platform/request_reading.h"
#include "agent/platform/request_sampling.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/minmax.h"

/* "Odds" of N mean a chance of 1 in N in this pass. */
enum {
    SLICES = 16,
    /* A pass checks about this many anchors, but skips no slice for longer than the gap, in passes. */
    QUIET_ANCHORS = 512,
    MAX_QUIET_GAP = 7,
    WAKING_ANCHORS = 3072, /* if a cold thread has moved lately */
    MAX_WAKING_GAP = 5,    /* so that the middle of a gap is within two ticks of the move */

    MAX_FINGERPRINT_ODDS = 32,
    /* Idle threads seldom share an anchor with a task's wait. Beyond this many of their fingerprints in a
     * pass, their odds grow by up to the factor. So do those of busy threads, while no cold thread has moved
     * lately. */
    IDLE_FINGERPRINTS = 64,
    MAX_IDLE_FACTOR = 4,

    PREFETCH_DISTANCE = 16, /* in threads, when their anchors are checked */
    PREFETCH_GROUP = 16,    /* threads whose fingerprints are prefetched together */
};

/* Holds copies of all that an anchor check needs, so that the check does not touch *sampled. */
struct cold_thread {
    uintptr_t id;
    struct jvm_frame_anchor anchor;
    struct sampled_thread *sampled;
    struct jvm_witness witness; /* of its request, which the next may follow in the very same stack */
    uint32_t unchanged_since;   /* the low bits; an age that wraps only brings more checks */
    bool changes_in_place;      /* see thread_snapshot_changes_in_place */
    bool is_busy;
};

struct cold_threads {
    struct cold_thread *all;
    size_t count;
    uint64_t fingerprint_odds;       /* 1 or less at long intervals */
    uint64_t max_gap;                /* at this interval */
    uint64_t skipped_passes[SLICES]; /* since each slice's last check */
    uint64_t last_tick;              /* of the previous pass */
    double ticks_per_pass;           /* a moving average; above 1 when passes are late */
    uint64_t quiet_tick;             /* from this tick on, no cold thread has moved lately */
};

struct cold_threads *cold_threads_new(int64_t interval_ns)
{
    /* The longest average delay that we accept for a busy thread's move that leaves the anchor unchanged. */
    const int64_t max_delay_ns = 320 * NS_PER_MS;
    const int64_t max_gap_ns = 70 * NS_PER_MS; /* so that no request of 100 ms is missed */
    struct cold_threads *cold = calloc(1, sizeof *cold);
    if (!cold)
        return NULL;
    cold->fingerprint_odds = min_u64((uint64_t)(max_delay_ns / interval_ns), MAX_FINGERPRINT_ODDS);
    cold->max_gap = min_u64((uint64_t)(max_gap_ns / interval_ns), MAX_QUIET_GAP);
    return cold;
}

void cold_threads_free(struct cold_threads *cold)
{
    if (cold)
        free(cold->all);
    free(cold);
}

bool cold_threads_reserve(struct cold_threads *cold, size_t capacity)
{
    struct cold_thread *all = realloc(cold->all, capacity * sizeof *all);
    if (all)
        cold->all = all;
    return all != NULL;
}

uint64_t cold_threads_usual_age(const struct cold_threads *cold)
{
    return cold->fingerprint_odds > 1 ? COLD_AGE_FACTOR * cold->fingerprint_odds : 0;
}

uint64_t cold_threads_least_age(const struct cold_threads *cold)
{
    return COLD_AGE_FACTOR * max_u64(min_u64(cold->max_gap, MAX_WAKING_GAP), 1);
}

static struct jvm_witness witness_of_request(const struct sampled_thread *sampled)
{
    return sampled->request ? sampled->request->witness : (struct jvm_witness){0};
}

void cold_threads_add(struct cold_threads *cold, struct sampled_thread *sampled)
{
    sampled->tier_index = cold->count++;
    cold->all[sampled->tier_index] = (struct cold_thread){
        .id = sampled->thread.id,
        .anchor = sampled->fingerprint.anchor,
        .sampled = sampled,
        .witness = witness_of_request(sampled),
        .unchanged_since = (uint32_t)sampled->unchanged_since,
        .changes_in_place = thread_snapshot_changes_in_place(sampled->snapshot),
        .is_busy = !thread_snapshot_is_idle(sampled->snapshot),
    };
}

void cold_threads_remove(struct cold_threads *cold, const struct sampled_thread *sampled)
{
    size_t index = sampled->tier_index;
    cold->all[index] = cold->all[--cold->count];
    cold->all[index].sampled->tier_index = index;
}

size_t cold_threads_count(const struct cold_threads *cold)
{
    return cold->count;
}

/* The state of one pass. */
struct cold_pass {
    struct cold_threads *cold;
    struct sample_context *context;
    struct sampled_thread *moved;
    size_t group_size;
    struct fingerprint_check {
        const struct cold_thread *thread;
        uint64_t odds;
    } group[PREFETCH_GROUP];
};

/* The ticks in this many passes. */
static uint64_t ticks_of(const struct cold_threads *cold, uint64_t passes)
{
    return (uint64_t)((double)passes * cold->ticks_per_pass + 0.5);
}

/* The thread stays in the list until the pass has ended, so that no other thread changes its place. */
static void note_move(struct cold_pass *pass, struct sampled_thread *sampled)
{
    uint32_t age = (uint32_t)pass->context->tick - pass->cold->all[sampled->tier_index].unchanged_since;
    if (age < cold_threads_usual_age(pass->cold))
        sampled->was_long_idle = false;
    sampled->next_moved = pass->moved;
    pass->moved = sampled;
}

/* One request's length is better estimated by likely_passes, the middle of the time in which it began. */
static void sample_moved_thread(struct cold_pass *pass, struct sampled_thread *sampled, uint64_t odds,
                                uint64_t likely_passes)
{
    struct sample_context *context = pass->context;
    walk_blocked_thread(context, sampled, ticks_of(pass->cold, odds - 1), AT_TICK_UNREAD);
    sample_request_after_gap(context, sampled, ticks_of(pass->cold, likely_passes));
    note_move(pass, sampled);
}

/* Samples a thread whose fingerprint is unchanged. Returns whether it may stay cold. */
static bool resample(const struct cold_pass *pass, struct fingerprint_check check)
{
    const struct cold_thread *thread = check.thread;
    if (!thread->changes_in_place && !thread->is_busy)
        return true;
    struct sampled_thread *sampled = thread->sampled;
    uint64_t unchanged_since = sampled->unchanged_since;
    if (thread->changes_in_place)
        resample_unmoved_thread(pass->context, sampled, ticks_of(pass->cold, check.odds - 1));
    else
        read_request_with_stack(pass->context, sampled, /* has_moved: */ false, &sampled->fingerprint);
    sample_request(pass->context, sampled);
    pass->cold->all[sampled->tier_index].witness = witness_of_request(sampled);
    return sampled->has_fingerprint && sampled->unchanged_since == unchanged_since &&
           jvm_anchor_unchanged(thread->id, &thread->anchor);
}

static void check_fingerprint(struct cold_pass *pass, struct fingerprint_check check)
{
    struct sampled_thread *sampled = check.thread->sampled;
    if (jvm_fingerprint_unchanged(&sampled->thread, &sampled->fingerprint)) {
        if (!resample(pass, check))
            note_move(pass, sampled);
    } else if (jvm_anchor_unchanged(check.thread->id, &check.thread->anchor)) {
        sample_moved_thread(pass, sampled, check.odds, check.odds - 1);
    } else { /* it has moved within this pass */
        sample_moved_thread(pass, sampled, 1, 0);
    }
}

/* Each round of prefetching needs what the one before it has loaded. */
static void check_fingerprints(struct cold_pass *pass)
{
    for (size_t i = 0; i < pass->group_size; i++)
        __builtin_prefetch(pass->group[i].thread->sampled->fingerprint.words);
    for (size_t i = 0; i < pass->group_size; i++)
        jvm_fingerprint_prefetch(&pass->group[i].thread->sampled->fingerprint);
    for (size_t i = 0; i < pass->group_size; i++)
        check_fingerprint(pass, pass->group[i]);
    pass->group_size = 0;
}

static void queue_fingerprint(struct cold_pass *pass, const struct cold_thread *thread, uint64_t odds)
{
    __builtin_prefetch(&thread->sampled->thread);
    __builtin_prefetch(&thread->sampled->fingerprint);
    __builtin_prefetch(&thread->sampled->fingerprint.cpu_ns);
    pass->group[pass->group_size++] = (struct fingerprint_check){.thread = thread, .odds = odds};
    if (pass->group_size == PREFETCH_GROUP)
        check_fingerprints(pass);
}

static void prefetch_thread(const struct cold_thread *thread)
{
    jvm_anchor_prefetch(thread->id);
    if (thread->witness.address)
        __builtin_prefetch((const void *)thread->witness.address);
}

/* Neighbours in the list are mostly neighbours in memory too, and so share page table entries. */
static void check_slice(struct cold_pass *pass, size_t slice, uint64_t odds, uint64_t random)
{
    const struct cold_threads *cold = pass->cold;
    uint64_t idle_factor = cold->count / (IDLE_FINGERPRINTS * MAX_FINGERPRINT_ODDS);
    uint64_t idle_odds = cold->fingerprint_odds * max_u64(min_u64(idle_factor, MAX_IDLE_FACTOR), 1);
    uint64_t busy_odds = pass->context->tick >= cold->quiet_tick ? idle_odds : cold->fingerprint_odds;
    uint32_t tick = (uint32_t)pass->context->tick;
    size_t end = cold->count * (slice + 1) / SLICES;
    for (size_t i = cold->count * slice / SLICES; i < end; i++) {
        if (i + PREFETCH_DISTANCE < end)
            prefetch_thread(&cold->all[i + PREFETCH_DISTANCE]);
        const struct cold_thread *thread = &cold->all[i];
        if (!jvm_anchor_unchanged(thread->id, &thread->anchor)) {
            sample_moved_thread(pass, thread->sampled, odds, cold->skipped_passes[slice] / 2);
            continue;
        }
        if (thread->witness.address && !jvm_witness_holds(&thread->witness)) {
            queue_fingerprint(pass, thread, odds);
            continue;
        }
        uint64_t fingerprint_odds = min_u64((tick - thread->unchanged_since) / COLD_AGE_FACTOR,
                                            thread->is_busy ? busy_odds : idle_odds);
        fingerprint_odds = max_u64(fingerprint_odds, odds);
        /* True with a chance of odds / fingerprint_odds. */
        if ((hash_word(random, i) >> 32) * fingerprint_odds < odds << 32)
            queue_fingerprint(pass, thread, fingerprint_odds);
    }
}

static uint64_t longest_gap(const struct cold_threads *cold, uint64_t tick)
{
    bool is_quiet = tick >= cold->quiet_tick;
    size_t anchors = is_quiet ? QUIET_ANCHORS : WAKING_ANCHORS;
    if (cold->count <= anchors)
        return 1;
    /* Each removal takes a thread into another slice, where it may wait for a second gap. */
    uint64_t limit = is_quiet ? cold->max_gap : cold->max_gap * MAX_WAKING_GAP / MAX_QUIET_GAP;
    return min_u64(2 * cold->count / anchors, limit);
}

struct sampled_thread *cold_threads_check(struct cold_threads *cold, struct sample_context *context,
                                          uint64_t random)
{
    uint64_t ticks = min_u64(context->tick - cold->last_tick, COLD_AGE_FACTOR);
    cold->ticks_per_pass += ((double)ticks - cold->ticks_per_pass) / MAX_FINGERPRINT_ODDS;
    cold->last_tick = context->tick;

    struct cold_pass pass = {.cold = cold, .context = context};
    uint64_t gap = longest_gap(cold, context->tick);
    for (size_t slice = 0; slice < SLICES && cold->count > 0; slice++) {
        /* The odds shrink with each pass that skips the slice, so that all gaps are equally likely. */
        uint64_t odds = gap > cold->skipped_passes[slice] ? gap - cold->skipped_passes[slice] : 1;
        if (random_at(random, 2 * slice) % odds == 0) {
            check_slice(&pass, slice, odds, random_at(random, 2 * slice + 1));
            cold->skipped_passes[slice] = 0;
        } else {
            cold->skipped_passes[slice]++;
        }
    }
    check_fingerprints(&pass);
    if (pass.moved)
        cold->quiet_tick = context->tick + 2 * cold_threads_usual_age(cold);
    return pass.moved;
}
