/* Most threads are looked at in every pass, which is exact. A crowd of long-still threads would make that
 * costly, so they rest: a pass checks only their hints, and proves a random one in `proof_odds` of them.
 *
 * A thread can move without changing its hint. Since each pass has the same chance to catch that, whatever
 * went before, it stays unseen for proof_odds - 1 ticks on average, and so many are handed back when it is
 * caught. That leaves no bias at any moment: none at a dump, a rename or the thread's end, and none for a
 * move that is undone before it is caught. (A proof at a fixed period would lose half of those.) */
#include "agent/sampler.h"

#include <stdlib.h>

#include "agent/track.h"
#include "base/clock.h"
#include "base/map.h"

enum {
    MAX_PROOF_ODDS = 32,
    STILL_FACTOR =
        4,      /* a thread rests after so many times proof_odds ticks, which leaves some to hand back */
    CROWD = 32, /* threads in one stack; errors average out among so many */
    MAX_LONERS = 256, /* still threads outside crowds that are kept exact all the same */
    PREFETCH_AHEAD = 16,
};

struct member {
    struct track track;
    bool resting;
    size_t index; /* in `resting` or in `active` */
    uintptr_t id;
    UT_hash_handle hh;
};

/* All that a pass reads of a resting thread, so that it streams through memory. */
struct rester {
    uintptr_t id;
    struct jvm_hint hint;
    struct member *member;
};

struct sampler {
    struct schedule schedule;
    struct tracker tracker;
    struct member *members;
    struct member **active;
    struct rester *resting;
    size_t active_count;
    size_t resting_count;
    size_t capacity; /* of each list; enough for all members, so moving one cannot fail */
    uint64_t proof_odds;
    uint64_t next_rest_tick;
    uint64_t passes;
};

struct sampler *sampler_new(const struct schedule *schedule, struct stack_table *stacks,
                            const struct span_sink *sink, struct error *err)
{
    const int64_t unseen_ns = 320 * NS_PER_MS; /* the average that a hidden move may stay unseen */
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        uint32_t frames = stack_table_max_frames(stacks);
        int64_t odds = unseen_ns / schedule->interval_ns;
        sampler->schedule = *schedule;
        sampler->proof_odds = odds > MAX_PROOF_ODDS ? MAX_PROOF_ODDS : (uint64_t)odds;
        sampler->tracker = (struct tracker){
            .stacks = stacks,
            .sink = *sink,
            .stack = {.frames = malloc(frames * sizeof(struct jvm_frame)), .capacity = frames},
            .proof = {.words = malloc((size_t)frames * JVM_PROOF_WORDS_PER_FRAME * sizeof(int32_t))},
        };
        if (sampler->tracker.stack.frames && sampler->tracker.proof.words)
            return sampler;
    }
    sampler_free(sampler);
    fail(err, "out of memory");
    return NULL;
}

static void add_active(struct sampler *sampler, struct member *member)
{
    member->resting = false;
    member->index = sampler->active_count++;
    sampler->active[member->index] = member;
}

static void add_resting(struct sampler *sampler, struct member *member)
{
    member->resting = true;
    member->index = sampler->resting_count++;
    sampler->resting[member->index] = (struct rester){member->id, member->track.proof.hint, member};
}

/* Puts the last of its list in its place. */
static void unlist(struct sampler *sampler, const struct member *member)
{
    size_t index = member->index;
    if (member->resting) {
        sampler->resting[index] = sampler->resting[--sampler->resting_count];
        sampler->resting[index].member->index = index;
    } else {
        sampler->active[index] = sampler->active[--sampler->active_count];
        sampler->active[index]->index = index;
    }
}

static void remove_member(struct sampler *sampler, struct member *member)
{
    unlist(sampler, member);
    HASH_DEL(sampler->members, member);
    track_clear(&member->track);
    free(member);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    while (sampler->members)
        remove_member(sampler, sampler->members);
    free(sampler->active);
    free(sampler->resting);
    free(sampler->tracker.stack.frames);
    free(sampler->tracker.proof.words);
    free(sampler);
}

static bool make_room(struct sampler *sampler)
{
    if (HASH_COUNT(sampler->members) < sampler->capacity)
        return true;
    size_t capacity = sampler->capacity * 2 + 64;
    struct member **active = realloc(sampler->active, capacity * sizeof(struct member *));
    if (!active)
        return false;
    sampler->active = active;
    struct rester *resting = realloc(sampler->resting, capacity * sizeof *resting);
    if (!resting)
        return false;
    sampler->resting = resting;
    sampler->capacity = capacity;
    return true;
}

static struct member *add_member(struct sampler *sampler, uintptr_t id)
{
    struct member *member = make_room(sampler) ? calloc(1, sizeof *member) : NULL;
    if (!member)
        return NULL;
    member->id = id;
    HASH_ADD(hh, sampler->members, id, sizeof id, member);
    if (!member->hh.tbl) {
        free(member);
        return NULL;
    }
    add_active(sampler, member);
    return member;
}

/* The missed ticks before a change fell at their scheduled moments. The last tick is now, after it. */
static uint64_t first_tick_after(const struct sampler *sampler, const struct thread_change *change,
                                 int64_t now_ns)
{
    uint64_t tick = schedule_ticks_by(&sampler->schedule, change->time_ns);
    uint64_t last = schedule_ticks_by(&sampler->schedule, now_ns) - 1;
    if (tick < sampler->tracker.tick)
        return sampler->tracker.tick;
    return tick > last ? last : tick;
}

static bool apply(struct sampler *sampler, struct thread_change *change, uint64_t tick)
{
    struct member *member = NULL;
    HASH_FIND(hh, sampler->members, &change->id, sizeof change->id, member);
    bool matches = change->name != NULL;
    if (!member && matches)
        member = add_member(sampler, change->id);
    if (!member) {
        thread_change_free(change);
        return !matches;
    }
    if (!matches) {
        track_end(&sampler->tracker, &member->track, change, tick);
        remove_member(sampler, member);
        return true;
    }
    track_rename(&sampler->tracker, &member->track, change, tick);
    unlist(sampler, member);
    add_active(sampler, member);
    return true;
}

bool sampler_collect(struct sampler *sampler)
{
    bool awaited = false;
    for (size_t i = 0; i < sampler->active_count; i++) {
        struct track *track = &sampler->active[i]->track;
        track_collect(&sampler->tracker, track);
        awaited = awaited || (track->pending && track->mailbox);
    }
    return awaited;
}

/* From a random place on, so that all get their turn if mailboxes are short. */
static void look_at_active(struct sampler *sampler, uint64_t random)
{
    size_t count = sampler->active_count;
    size_t next = count ? random % count : 0;
    for (size_t i = 0; i < count; i++) {
        struct track *track = &sampler->active[next]->track;
        next = next + 1 < count ? next + 1 : 0;
        jvm_hint_prefetch(sampler->active[next]->track.thread.id);
        track_look(&sampler->tracker, track);
    }
}

/* Backwards, since a thread that wakes is replaced by the last one. */
static void look_at_resting(struct sampler *sampler, uint64_t random)
{
    uint64_t proof_threshold = sampler->resting_count ? UINT64_MAX / sampler->proof_odds : 0;
    for (size_t i = sampler->resting_count; i-- > 0;) {
        if (i >= PREFETCH_AHEAD)
            jvm_hint_prefetch(sampler->resting[i - PREFETCH_AHEAD].id);
        const struct rester *rester = &sampler->resting[i];
        struct member *member = rester->member;
        bool hint_holds = jvm_hint_holds(rester->id, &rester->hint);
        if (hint_holds && (hash_word(hash_word(random, i), 0) > proof_threshold ||
                           jvm_proof_holds(rester->id, &member->track.proof)))
            continue;
        track_look_back(&sampler->tracker, &member->track, hint_holds ? sampler->proof_odds - 1 : 0);
        unlist(sampler, member);
        add_active(sampler, member);
    }
}

static void let_still_threads_rest(struct sampler *sampler)
{
    enum { BUCKETS = 4096 };
    uint8_t in_stack[BUCKETS] = {0}; /* saturates at CROWD */
    uint64_t still_ticks = STILL_FACTOR * sampler->proof_odds;
    sampler->next_rest_tick = sampler->tracker.tick + still_ticks / 2;
    for (size_t i = 0; i < sampler->active_count; i++) {
        uint8_t *count = &in_stack[sampler->active[i]->track.stack % BUCKETS];
        *count = (uint8_t)(*count + (*count < CROWD));
    }
    size_t loners = 0;
    for (size_t i = sampler->active_count; i-- > 0;) {
        struct member *member = sampler->active[i];
        const struct track *track = &member->track;
        if (!track->proven || track->mailbox || sampler->tracker.tick - track->since < still_ticks)
            continue;
        if (in_stack[track->stack % BUCKETS] < CROWD && ++loners <= MAX_LONERS)
            continue;
        unlist(sampler, member);
        add_resting(sampler, member);
    }
}

bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns)
{
    bool whole = true;
    while (changes) {
        struct thread_change *next = changes->next;
        whole = apply(sampler, changes, first_tick_after(sampler, changes, now_ns)) && whole;
        changes = next;
    }
    struct tracker *tracker = &sampler->tracker;
    tracker->code_epoch = jvm_code_epoch();
    tracker->signal_checked = false;
    uint64_t random = random_at(~sampler->schedule.seed, sampler->passes++);
    sampler_collect(sampler);
    look_at_active(sampler, random);
    look_at_resting(sampler, random);
    tracker->tick = schedule_ticks_by(&sampler->schedule, now_ns);
    if (sampler->proof_odds > 1 && tracker->tick >= sampler->next_rest_tick)
        let_still_threads_rest(sampler);
    return whole;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    int64_t moment_ns = schedule_moment_ns(&sampler->schedule, sampler->tracker.tick);
    return moment_ns <= sampler->schedule.end_ns ? moment_ns : INT64_MAX;
}

void sampler_report(const struct sampler *sampler, const struct span_sink *sink)
{
    for (const struct member *member = sampler->members; member; member = member->hh.next)
        track_report(&sampler->tracker, &member->track, sink);
}

struct sampler_counts sampler_counts(const struct sampler *sampler)
{
    const struct tracker *tracker = &sampler->tracker;
    return (struct sampler_counts){.ticks = tracker->tick,
                                   .late_ticks = tracker->tick - sampler->passes,
                                   .walks = tracker->walks,
                                   .signals = tracker->signals,
                                   .resting = sampler->resting_count};
}
