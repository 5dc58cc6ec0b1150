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
    struct jvm_hint hint;
    struct track *track;
    bool changes_in_place; /* see track_refresh */
};

struct roster {
    struct track **active;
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

struct roster *roster_new(int64_t interval_ns)
{
    const int64_t unseen_ns =
        320 * NS_PER_MS; /* the longest that a hidden move may take to catch, on average */
    struct roster *roster = calloc(1, sizeof *roster);
    if (roster)
        roster->proof_odds =
            unseen_ns / interval_ns > MAX_PROOF_ODDS ? MAX_PROOF_ODDS : (uint64_t)(unseen_ns / interval_ns);
    return roster;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    free(roster->active);
    free(roster->resting);
    free(roster);
}

static void add_active(struct roster *roster, struct track *track)
{
    track->place = (struct place){.resting = false, .index = roster->active_count++};
    roster->active[track->place.index] = track;
}

static void add_resting(struct roster *roster, struct track *track)
{
    track->place = (struct place){.resting = true, .index = roster->resting_count++};
    roster->resting[track->place.index] =
        (struct rester){track->thread.id, track->proof.hint, track, scene_changes_in_place(track->scene)};
}

static bool grow(struct roster *roster)
{
    size_t capacity = roster->capacity * 2 + 64;
    struct track **active = realloc(roster->active, capacity * sizeof(struct track *));
    if (!active)
        return false;
    roster->active = active;
    struct rester *resting = realloc(roster->resting, capacity * sizeof *resting);
    if (!resting)
        return false;
    roster->resting = resting;
    roster->capacity = capacity;
    return true;
}

bool roster_add(struct roster *roster, struct track *track)
{
    if (roster->active_count + roster->resting_count == roster->capacity && !grow(roster))
        return false;
    add_active(roster, track);
    return true;
}

/* Puts the last of its list in its place. So loops that remove run backwards. */
void roster_remove(struct roster *roster, const struct track *track)
{
    size_t index = track->place.index;
    if (track->place.resting) {
        roster->resting[index] = roster->resting[--roster->resting_count];
        roster->resting[index].track->place.index = index;
    } else {
        roster->active[index] = roster->active[--roster->active_count];
        roster->active[index]->place.index = index;
    }
}

void roster_wake(struct roster *roster, struct track *track)
{
    roster_remove(roster, track);
    add_active(roster, track);
}

size_t roster_resting_count(const struct roster *roster)
{
    return roster->resting_count;
}

uint64_t roster_collect(struct roster *roster, struct tracker *tracker)
{
    uint64_t awaited = UINT64_MAX;
    for (size_t i = 0; i < roster->active_count; i++) {
        struct track *track = roster->active[i];
        track_collect(tracker, track);
        if (track_awaits_answer(track) && track->since < awaited)
            awaited = track->since;
    }
    return awaited;
}

/* From a random place on, so that all get their turn if mailboxes are short. */
static void look_at_active(struct roster *roster, struct tracker *tracker, uint64_t random)
{
    size_t count = roster->active_count;
    size_t next = count ? random % count : 0;
    for (size_t i = 0; i < count; i++) {
        struct track *track = roster->active[next];
        next = next + 1 < count ? next + 1 : 0;
        jvm_hint_prefetch(roster->active[next]->thread.id);
        jvm_proof_prefetch(&roster->active[next]->proof);
        track_look(tracker, track);
    }
}

static uint64_t still_ticks(const struct roster *roster)
{
    return STILL_FACTOR * roster->proof_odds;
}

static uint64_t hint_odds(const struct roster *roster, uint64_t tick)
{
    uint64_t odds = 1;
    while (tick >= roster->dormant_tick && odds < MAX_HINT_ODDS && odds < roster->proof_odds &&
           odds * DORMANT_HINTS < roster->resting_count)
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

static uint64_t unseen_ticks(const struct roster *roster, uint64_t odds)
{
    return (uint64_t)(((double)odds - 1) * roster->ticks_per_pass + 0.5);
}

static void check_batch(struct roster *roster, struct tracker *tracker, const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->turns[i].prove)
            __builtin_prefetch(roster->resting[batch->turns[i].index].track->proof.words);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->turns[i].prove)
            jvm_proof_prefetch(&roster->resting[batch->turns[i].index].track->proof);
    for (size_t i = 0; i < batch->count; i++) {
        const struct rester *rester = &roster->resting[batch->turns[i].index];
        struct track *track = rester->track;
        bool prove = batch->turns[i].prove;
        if (prove && jvm_proof_holds(&track->thread, &track->proof)) {
            if (!rester->changes_in_place)
                continue;
            uint64_t still_since = track->still_since;
            track_refresh(tracker, track, unseen_ticks(roster, roster->proof_odds));
            if (track->proven && track->still_since == still_since &&
                jvm_hint_holds(rester->id, &rester->hint))
                continue;
        } else {
            bool hidden = jvm_hint_holds(rester->id, &rester->hint);
            if (hidden && !prove)
                continue;
            track_look_back(tracker, track,
                            unseen_ticks(roster, hidden ? roster->proof_odds : batch->hint_odds));
        }
        roster_wake(roster, track);
        roster->dormant_tick = tracker->tick + 2 * still_ticks(roster);
    }
}

/* The part whose hints are checked is in one piece. Neighbours in the list mostly are so in memory too, and
 * share pages and entries of the page table. */
static void look_at_resting(struct roster *roster, struct tracker *tracker, uint64_t random)
{
    struct batch batch = {.hint_odds = hint_odds(roster, tracker->tick)};
    uint64_t part = random_at(random, 0) % batch.hint_odds;
    size_t begin = roster->resting_count * part / batch.hint_odds;
    size_t end = roster->resting_count * (part + 1) / batch.hint_odds;
    uint64_t for_proof = UINT64_MAX / roster->proof_odds * batch.hint_odds;
    for (size_t i = end; i-- > begin;) {
        bool prove = hash_word(hash_word(random, i), 0) <= for_proof;
        jvm_hint_prefetch(roster->resting[i].id);
        if (prove) {
            __builtin_prefetch(&roster->resting[i].track->thread);
            __builtin_prefetch(&roster->resting[i].track->proof);
            __builtin_prefetch(&roster->resting[i].track->proof.cpu_ns);
        }
        batch.turns[batch.count].index = i;
        batch.turns[batch.count++].prove = prove;
        if (batch.count == BATCH) {
            check_batch(roster, tracker, &batch);
            batch.count = 0;
        }
    }
    check_batch(roster, tracker, &batch);
}

static void let_still_threads_rest(struct roster *roster, uint64_t tick)
{
    enum { BUCKETS = 4096 };
    uint8_t in_stack[BUCKETS] = {0}; /* saturates at CROWD */
    for (size_t i = 0; i < roster->active_count; i++) {
        uint8_t *count = &in_stack[roster->active[i]->scene.stack % BUCKETS];
        *count = (uint8_t)(*count + (*count < CROWD));
    }
    size_t loners = 0;
    size_t contenders = 0;
    for (size_t i = roster->active_count; i-- > 0;) {
        struct track *track = roster->active[i];
        if (!track->proven || track->mailbox || tick - track->still_since < still_ticks(roster) ||
            track->scene.state == STATE_RUNNING)
            continue;
        if (track->scene.contends && ++contenders <= MAX_CONTENDERS)
            continue;
        if (in_stack[track->scene.stack % BUCKETS] < CROWD && ++loners <= MAX_LONERS)
            continue;
        roster_remove(roster, track);
        add_resting(roster, track);
    }
    roster->next_rest_tick = tick + still_ticks(roster) / 2;
}

void roster_look(struct roster *roster, struct tracker *tracker, uint64_t random)
{
    uint64_t stride = tracker->tick - roster->last_tick;
    roster->ticks_per_pass +=
        ((double)(stride < STILL_FACTOR ? stride : STILL_FACTOR) - roster->ticks_per_pass) / MAX_PROOF_ODDS;
    roster->last_tick = tracker->tick;
    if (roster->proof_odds > 1 && tracker->tick >= roster->next_rest_tick)
        let_still_threads_rest(roster, tracker->tick);
    look_at_active(roster, tracker, random);
    if (roster->proof_odds > 1)
        look_at_resting(roster, tracker, random);
}
