#include "agent/platform/thread_tiers.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"

enum {
    MAX_PROOF_ODDS = 32,
    STILL_FACTOR =
        4,      /* a thread rests after so many times proof_odds ticks, which leaves some to hand back */
    CROWD = 32, /* threads in one stack; errors average out among so many */
    MAX_LONERS = 256,     /* still threads outside crowds that stay active all the same */
    MAX_CONTENDERS = 512, /* the same for those who wait for a lock, whose owner moves while they are still */
    /* A hint costs about 50 ns, for misses in the cache and the TLB. */
    DORMANT_HINTS = 512, /* that a pass checks of a dormant crowd, or one in: */
    MAX_HINT_ODDS = 4,
    BATCH = 32, /* threads whose memory is fetched together */
};

/* All that a hint's check reads of our own. */
struct rester {
    uintptr_t id;
    struct jvm_frame_anchor anchor;
    struct sampled_thread *track;
    bool changes_in_place; /* see sampled_thread_refresh */
};

struct thread_tiers {
    struct sampled_thread **active;
    struct rester *resting;
    size_t active_count;
    size_t resting_count;
    size_t capacity; /* of each list; enough for all tracks, so moving one cannot fail */
    uint64_t proof_odds;
    uint64_t last_tick;    /* of the pass before */
    double ticks_per_pass; /* lately; above 1 where passes are late */
    uint64_t next_rest_tick;
    uint64_t dormant_tick; /* from which on the resting count as dormant, unless one stirs before */
};

struct thread_tiers *thread_tiers_new(int64_t interval_ns)
{
    const int64_t unseen_ns =
        320 * NS_PER_MS; /* the longest that a hidden move may take to catch, on average */
    struct thread_tiers *tiers = calloc(1, sizeof *tiers);
    if (tiers)
        tiers->proof_odds =
            unseen_ns / interval_ns > MAX_PROOF_ODDS ? MAX_PROOF_ODDS : (uint64_t)(unseen_ns / interval_ns);
    return tiers;
}

void thread_tiers_free(struct thread_tiers *tiers)
{
    if (!tiers)
        return;
    free(tiers->active);
    free(tiers->resting);
    free(tiers);
}

static void add_active(struct thread_tiers *tiers, struct sampled_thread *track)
{
    track->place = (struct place){.resting = false, .index = tiers->active_count++};
    tiers->active[track->place.index] = track;
}

static void add_resting(struct thread_tiers *tiers, struct sampled_thread *track)
{
    track->place = (struct place){.resting = true, .index = tiers->resting_count++};
    tiers->resting[track->place.index] = (struct rester){track->thread.id, track->fingerprint.anchor, track,
                                                         thread_snapshot_changes_in_place(track->scene)};
}

static bool grow(struct thread_tiers *tiers)
{
    size_t capacity = tiers->capacity * 2 + 64;
    struct sampled_thread **active = realloc(tiers->active, capacity * sizeof(struct sampled_thread *));
    if (!active)
        return false;
    tiers->active = active;
    struct rester *resting = realloc(tiers->resting, capacity * sizeof *resting);
    if (!resting)
        return false;
    tiers->resting = resting;
    tiers->capacity = capacity;
    return true;
}

bool thread_tiers_add(struct thread_tiers *tiers, struct sampled_thread *track)
{
    if (tiers->active_count + tiers->resting_count == tiers->capacity && !grow(tiers))
        return false;
    add_active(tiers, track);
    return true;
}

/* Puts the last of its list in its place. So loops that remove run backwards. */
void thread_tiers_remove(struct thread_tiers *tiers, const struct sampled_thread *track)
{
    size_t index = track->place.index;
    if (track->place.resting) {
        tiers->resting[index] = tiers->resting[--tiers->resting_count];
        tiers->resting[index].track->place.index = index;
    } else {
        tiers->active[index] = tiers->active[--tiers->active_count];
        tiers->active[index]->place.index = index;
    }
}

void thread_tiers_wake(struct thread_tiers *tiers, struct sampled_thread *track)
{
    thread_tiers_remove(tiers, track);
    add_active(tiers, track);
}

size_t thread_tiers_resting_count(const struct thread_tiers *tiers)
{
    return tiers->resting_count;
}

uint64_t thread_tiers_collect(struct thread_tiers *tiers, struct sample_context *sampling)
{
    uint64_t awaited = UINT64_MAX;
    for (size_t i = 0; i < tiers->active_count; i++) {
        struct sampled_thread *track = tiers->active[i];
        sampled_thread_collect(sampling, track);
        if (sampled_thread_awaits_answer(track) && track->since < awaited)
            awaited = track->since;
    }
    return awaited;
}

/* From a random place on, so that all get their turn if mailboxes are short. */
static void look_at_active(struct thread_tiers *tiers, struct sample_context *sampling, uint64_t random)
{
    size_t count = tiers->active_count;
    size_t next = count ? random % count : 0;
    for (size_t i = 0; i < count; i++) {
        struct sampled_thread *track = tiers->active[next];
        next = next + 1 < count ? next + 1 : 0;
        jvm_anchor_prefetch(tiers->active[next]->thread.id);
        jvm_fingerprint_prefetch(&tiers->active[next]->fingerprint);
        sampled_thread_look(sampling, track);
    }
}

static uint64_t still_ticks(const struct thread_tiers *tiers)
{
    return STILL_FACTOR * tiers->proof_odds;
}

static uint64_t hint_odds(const struct thread_tiers *tiers, uint64_t tick)
{
    uint64_t odds = 1;
    while (tick >= tiers->dormant_tick && odds < MAX_HINT_ODDS && odds < tiers->proof_odds &&
           odds * DORMANT_HINTS < tiers->resting_count)
        odds++;
    return odds;
}

/* Resting threads whose turn it is, by falling index. */
struct batch {
    uint64_t hint_odds;
    size_t count;
    struct {
        size_t index;
        bool prove;
    } turns[BATCH];
};

static uint64_t unseen_ticks(const struct thread_tiers *tiers, uint64_t odds)
{
    return (uint64_t)(((double)odds - 1) * tiers->ticks_per_pass + 0.5);
}

static void check_batch(struct thread_tiers *tiers, struct sample_context *sampling,
                        const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->turns[i].prove)
            __builtin_prefetch(tiers->resting[batch->turns[i].index].track->fingerprint.words);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->turns[i].prove)
            jvm_fingerprint_prefetch(&tiers->resting[batch->turns[i].index].track->fingerprint);
    for (size_t i = 0; i < batch->count; i++) {
        const struct rester *rester = &tiers->resting[batch->turns[i].index];
        struct sampled_thread *track = rester->track;
        bool prove = batch->turns[i].prove;
        if (prove && jvm_fingerprint_unchanged(&track->thread, &track->fingerprint)) {
            if (!rester->changes_in_place)
                continue;
            uint64_t still_since = track->still_since;
            sampled_thread_refresh(sampling, track, unseen_ticks(tiers, tiers->proof_odds));
            if (track->proven && track->still_since == still_since &&
                jvm_anchor_unchanged(rester->id, &rester->anchor))
                continue;
        } else {
            bool hidden = jvm_anchor_unchanged(rester->id, &rester->anchor);
            if (hidden && !prove)
                continue;
            sampled_thread_look_back(sampling, track,
                                     unseen_ticks(tiers, hidden ? tiers->proof_odds : batch->hint_odds));
        }
        thread_tiers_wake(tiers, track);
        tiers->dormant_tick = sampling->tick + 2 * still_ticks(tiers);
    }
}

/* The part whose hints are checked is in one piece. Neighbours in the list mostly are so in memory too, and
 * share pages and entries of the page table. */
static void look_at_resting(struct thread_tiers *tiers, struct sample_context *sampling, uint64_t random)
{
    struct batch batch = {.hint_odds = hint_odds(tiers, sampling->tick)};
    uint64_t part = random_at(random, 0) % batch.hint_odds;
    size_t begin = tiers->resting_count * part / batch.hint_odds;
    size_t end = tiers->resting_count * (part + 1) / batch.hint_odds;
    uint64_t for_proof = UINT64_MAX / tiers->proof_odds * batch.hint_odds;
    for (size_t i = end; i-- > begin;) {
        bool prove = hash_word(hash_word(random, i), 0) <= for_proof;
        jvm_anchor_prefetch(tiers->resting[i].id);
        if (prove) {
            __builtin_prefetch(&tiers->resting[i].track->thread);
            __builtin_prefetch(&tiers->resting[i].track->fingerprint);
            __builtin_prefetch(&tiers->resting[i].track->fingerprint.cpu_ns);
        }
        batch.turns[batch.count].index = i;
        batch.turns[batch.count++].prove = prove;
        if (batch.count == BATCH) {
            check_batch(tiers, sampling, &batch);
            batch.count = 0;
        }
    }
    check_batch(tiers, sampling, &batch);
}

static void let_still_threads_rest(struct thread_tiers *tiers, uint64_t tick)
{
    enum { BUCKETS = 4096 };
    uint8_t in_stack[BUCKETS] = {0}; /* saturates at CROWD */
    for (size_t i = 0; i < tiers->active_count; i++) {
        uint8_t *count = &in_stack[tiers->active[i]->scene.stack % BUCKETS];
        *count = (uint8_t)(*count + (*count < CROWD));
    }
    size_t loners = 0;
    size_t contenders = 0;
    for (size_t i = tiers->active_count; i-- > 0;) {
        struct sampled_thread *track = tiers->active[i];
        if (!track->proven || track->slot || tick - track->still_since < still_ticks(tiers) ||
            track->scene.state == STATE_RUNNING)
            continue;
        if (track->scene.contends && ++contenders <= MAX_CONTENDERS)
            continue;
        if (in_stack[track->scene.stack % BUCKETS] < CROWD && ++loners <= MAX_LONERS)
            continue;
        thread_tiers_remove(tiers, track);
        add_resting(tiers, track);
    }
    tiers->next_rest_tick = tick + still_ticks(tiers) / 2;
}

void thread_tiers_look(struct thread_tiers *tiers, struct sample_context *sampling, uint64_t random)
{
    uint64_t stride = sampling->tick - tiers->last_tick;
    tiers->ticks_per_pass +=
        ((double)(stride < STILL_FACTOR ? stride : STILL_FACTOR) - tiers->ticks_per_pass) / MAX_PROOF_ODDS;
    tiers->last_tick = sampling->tick;
    if (tiers->proof_odds > 1 && sampling->tick >= tiers->next_rest_tick)
        let_still_threads_rest(tiers, sampling->tick);
    look_at_active(tiers, sampling, random);
    if (tiers->proof_odds > 1)
        look_at_resting(tiers, sampling, random);
}
