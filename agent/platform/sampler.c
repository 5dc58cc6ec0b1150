#include "agent/platform/sampler.h"

#include <stdlib.h>

#include "agent/platform/thread_tiers.h"
#include "base/memory/uthash_config.h"

struct member {
    struct track track;
    UT_hash_handle hh; /* by track.thread.id */
};

struct sampler {
    struct schedule schedule;
    struct tracker tracker;
    struct member *members;
    struct roster *roster;
    uint64_t passes;
    uint64_t settled;
};

struct sampler *sampler_new(const struct sampler_setup *setup, struct error *err)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        struct tracker *tracker = &sampler->tracker;
        sampler->schedule = setup->schedule;
        sampler->roster = roster_new(setup->schedule.interval_ns);
        *tracker = (struct tracker){.stacks = setup->stacks,
                                    .holds = setup->owners ? holds_new(setup->stacks, setup->owners) : NULL,
                                    .sink = setup->sink,
                                    .stack.native = setup->native,
                                    .uses_fallback = !jvm_walks_others(),
                                    .start_ns = setup->schedule.start_ns};
        if (sampler->roster && (tracker->holds || !setup->owners) &&
            stack_table_new_buffers(setup->stacks, &tracker->stack, &tracker->proof))
            return sampler;
    }
    sampler_free(sampler);
    fail(err, "out of memory");
    return NULL;
}

static void remove_member(struct sampler *sampler, struct member *member)
{
    if (!member->track.away)
        roster_remove(sampler->roster, &member->track);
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
    holds_free(sampler->tracker.holds);
    roster_free(sampler->roster);
    free(sampler->tracker.stack.frames);
    free(sampler->tracker.proof.words);
    free(sampler);
}

static struct member *add_member(struct sampler *sampler, uintptr_t id)
{
    struct member *member = calloc(1, sizeof *member);
    if (!member)
        return NULL;
    member->track.thread.id = id;
    member->track.away = true;
    HASH_ADD(hh, sampler->members, track.thread.id, sizeof id, member);
    if (member->hh.tbl)
        return member;
    free(member);
    return NULL;
}

/* The missed ticks before a change fell at their scheduled moments. The last tick is now, after it. */
static uint64_t first_tick_after(const struct sampler *sampler, const struct thread_change *change,
                                 int64_t now_ns)
{
    uint64_t tick = schedule_ticks_by(&sampler->schedule, change->time_ns);
    uint64_t due = schedule_ticks_by(&sampler->schedule, now_ns);
    if (tick == due && due > 0)
        tick--;
    return tick > sampler->tracker.tick ? tick : sampler->tracker.tick;
}

static bool join(struct sampler *sampler, struct member *member, struct thread_change *change, uint64_t tick)
{
    if (!member)
        member = add_member(sampler, change->id);
    if (!member || (member->track.away && !roster_add(sampler->roster, &member->track))) {
        if (member)
            remove_member(sampler, member);
        thread_change_free(change);
        return false;
    }
    track_rename(&sampler->tracker, &member->track, change, tick);
    roster_wake(sampler->roster, &member->track);
    return true;
}

static bool apply(struct sampler *sampler, struct thread_change *change, uint64_t tick)
{
    struct member *member = NULL;
    HASH_FIND(hh, sampler->members, &change->id, sizeof change->id, member);
    if (change->name)
        return join(sampler, member, change, tick);
    if (!member || change->keeps_name) {
        if (member)
            member->track.standing = change->standing;
        thread_change_free(change);
        return true;
    }
    bool has_ended = !change->standing.has_left;
    if (!member->track.away)
        roster_remove(sampler->roster, &member->track);
    track_leave(&sampler->tracker, &member->track, change, tick);
    if (has_ended)
        remove_member(sampler, member);
    return true;
}

void sampler_charge_carriers(struct sampler *sampler)
{
    sampler->tracker.stack.carriers = true;
}

void sampler_end(struct sampler *sampler, int64_t time_ns)
{
    sampler->schedule.end_ns = time_ns;
}

bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns)
{
    struct tracker *tracker = &sampler->tracker;
    tracker->known_ns = now_ns;
    bool whole = true;
    while (changes) {
        struct thread_change *next = changes->next;
        whole = apply(sampler, changes, first_tick_after(sampler, changes, now_ns)) && whole;
        changes = next;
    }
    uint64_t awaited = roster_collect(sampler->roster, tracker);
    if (tracker->holds && holds_collect(tracker->holds) && tracker->tick - 1 < awaited)
        awaited = tracker->tick - 1;
    sampler->settled = awaited < tracker->tick ? awaited : tracker->tick;
    if (now_ns < sampler_due_ns(sampler))
        return whole;
    if (!tracker->uses_fallback)
        jvm_find_libraries(tracker->stack.native);
    tracker->code_epoch = jvm_code_epoch();
    tracker->signal_checked = false;
    if (tracker->holds)
        holds_begin_pass(tracker->holds, now_ns);
    /* Missed ticks lengthen the open spans. If the whole process stood still, as in a throttled container,
     * its threads stood where they were last seen, and those whose waits ran out have just moved on. */
    tracker->missed = schedule_ticks_by(&sampler->schedule, now_ns) - 1 - tracker->tick;
    tracker->tick += tracker->missed;
    roster_look(sampler->roster, tracker, random_at(~sampler->schedule.seed, sampler->passes++));
    if (tracker->uses_fallback)
        jvm_snapshots_request();
    tracker->tick++;
    return whole;
}

uint64_t sampler_settled_ticks(const struct sampler *sampler)
{
    return sampler->settled;
}

void sampler_move(struct sampler *sampler, struct stack_move *move)
{
    for (struct member *member = sampler->members; member; member = member->hh.next)
        track_move(&member->track, move);
    holds_move(sampler->tracker.holds, move);
}

void sampler_retry_overflow(struct sampler *sampler)
{
    for (struct member *member = sampler->members; member; member = member->hh.next) {
        struct track *track = &member->track;
        if (track->away || (track->scene.stack != STACK_OVERFLOW && track->base_id != STACK_OVERFLOW))
            continue;
        track_forget_stack(track);
        roster_wake(sampler->roster, track);
    }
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
    struct holds_counts owners = {0};
    holds_add_counts(tracker->holds, &owners);
    return (struct sampler_counts){.owners = owners,
                                   .ticks = tracker->tick,
                                   .late_ticks = tracker->tick - sampler->passes,
                                   .walks = tracker->walks,
                                   .signals = tracker->signals,
                                   .uses_fallback = tracker->uses_fallback,
                                   .fallback = jvm_snapshot_totals(),
                                   .missing_features = jvm_missing_features(),
                                   .threads = HASH_COUNT(sampler->members),
                                   .resting = roster_resting_count(sampler->roster)};
}
