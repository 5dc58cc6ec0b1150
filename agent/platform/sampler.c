#include "agent/platform/sampler.h"

#include <stdlib.h>

#include "agent/platform/thread_tiers.h"
#include "base/memory/uthash_config.h"

struct member {
    struct sampled_thread track;
    UT_hash_handle hh; /* by track.thread.id */
};

struct sampler {
    struct tick_schedule schedule;
    struct sample_context sampling;
    struct member *members;
    struct thread_tiers *tiers;
    uint64_t passes;
    uint64_t settled;
};

struct sampler *sampler_new(const struct sampler_setup *setup, struct error *err)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        struct sample_context *sampling = &sampler->sampling;
        sampler->schedule = setup->schedule;
        sampler->tiers = thread_tiers_new(setup->schedule.interval_ns);
        *sampling = (struct sample_context){
            .stacks = setup->stacks,
            .holds = setup->owners ? lock_owners_new(setup->stacks, setup->owners) : NULL,
            .sink = setup->sink,
            .stack.native = setup->native,
            .uses_fallback = !jvm_can_walk_stacks(),
            .start_ns = setup->schedule.start_ns};
        if (sampler->tiers && (sampling->holds || !setup->owners) &&
            stack_table_new_buffers(setup->stacks, &sampling->stack, &sampling->fingerprint))
            return sampler;
    }
    sampler_free(sampler);
    fail(err, "out of memory");
    return NULL;
}

static void remove_member(struct sampler *sampler, struct member *member)
{
    if (!member->track.away)
        thread_tiers_remove(sampler->tiers, &member->track);
    HASH_DEL(sampler->members, member);
    sampled_thread_clear(&member->track);
    free(member);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    while (sampler->members)
        remove_member(sampler, sampler->members);
    lock_owners_free(sampler->sampling.holds);
    thread_tiers_free(sampler->tiers);
    free(sampler->sampling.stack.frames);
    free(sampler->sampling.fingerprint.words);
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
    uint64_t tick = ticks_due_by(&sampler->schedule, change->time_ns);
    uint64_t due = ticks_due_by(&sampler->schedule, now_ns);
    if (tick == due && due > 0)
        tick--;
    return tick > sampler->sampling.tick ? tick : sampler->sampling.tick;
}

static bool join(struct sampler *sampler, struct member *member, struct thread_change *change, uint64_t tick)
{
    if (!member)
        member = add_member(sampler, change->id);
    if (!member || (member->track.away && !thread_tiers_add(sampler->tiers, &member->track))) {
        if (member)
            remove_member(sampler, member);
        thread_change_free(change);
        return false;
    }
    sampled_thread_rename(&sampler->sampling, &member->track, change, tick);
    thread_tiers_wake(sampler->tiers, &member->track);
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
            member->track.match_state = change->match_state;
        thread_change_free(change);
        return true;
    }
    bool has_ended = !change->match_state.has_left;
    if (!member->track.away)
        thread_tiers_remove(sampler->tiers, &member->track);
    sampled_thread_leave(&sampler->sampling, &member->track, change, tick);
    if (has_ended)
        remove_member(sampler, member);
    return true;
}

void sampler_charge_carriers(struct sampler *sampler)
{
    sampler->sampling.stack.carriers = true;
}

void sampler_end(struct sampler *sampler, int64_t time_ns)
{
    sampler->schedule.end_ns = time_ns;
}

bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns)
{
    struct sample_context *sampling = &sampler->sampling;
    sampling->known_ns = now_ns;
    bool whole = true;
    while (changes) {
        struct thread_change *next = changes->next;
        whole = apply(sampler, changes, first_tick_after(sampler, changes, now_ns)) && whole;
        changes = next;
    }
    uint64_t awaited = thread_tiers_collect(sampler->tiers, sampling);
    if (sampling->holds && lock_owners_collect(sampling->holds) && sampling->tick - 1 < awaited)
        awaited = sampling->tick - 1;
    sampler->settled = awaited < sampling->tick ? awaited : sampling->tick;
    if (now_ns < sampler_due_ns(sampler))
        return whole;
    if (!sampling->uses_fallback)
        jvm_find_libraries(sampling->stack.native);
    sampling->code_epoch = jvm_code_epoch();
    sampling->signal_checked = false;
    if (sampling->holds)
        lock_owners_begin_pass(sampling->holds, now_ns);
    /* Missed ticks lengthen the open spans. If the whole process stood still, as in a throttled container,
     * its threads stood where they were last seen, and those whose waits ran out have just moved on. */
    sampling->missed = ticks_due_by(&sampler->schedule, now_ns) - 1 - sampling->tick;
    sampling->tick += sampling->missed;
    thread_tiers_look(sampler->tiers, sampling, random_at(~sampler->schedule.seed, sampler->passes++));
    if (sampling->uses_fallback)
        jvm_snapshots_request();
    sampling->tick++;
    return whole;
}

uint64_t sampler_settled_ticks(const struct sampler *sampler)
{
    return sampler->settled;
}

void sampler_move(struct sampler *sampler, struct stack_compaction *move)
{
    for (struct member *member = sampler->members; member; member = member->hh.next)
        sampled_thread_move(&member->track, move);
    lock_owners_move(sampler->sampling.holds, move);
}

void sampler_retry_overflow(struct sampler *sampler)
{
    for (struct member *member = sampler->members; member; member = member->hh.next) {
        struct sampled_thread *track = &member->track;
        if (track->away || (track->scene.stack != STACK_OVERFLOW && track->base_id != STACK_OVERFLOW))
            continue;
        sampled_thread_forget_stack(track);
        thread_tiers_wake(sampler->tiers, track);
    }
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    int64_t moment_ns = tick_time_ns(&sampler->schedule, sampler->sampling.tick);
    return moment_ns <= sampler->schedule.end_ns ? moment_ns : INT64_MAX;
}

void sampler_report(const struct sampler *sampler, const struct batch_sink *sink)
{
    for (const struct member *member = sampler->members; member; member = member->hh.next)
        sampled_thread_report(&sampler->sampling, &member->track, sink);
}

struct sampler_stats sampler_stats(const struct sampler *sampler)
{
    const struct sample_context *sampling = &sampler->sampling;
    struct lock_owner_stats owners = {0};
    lock_owners_add_counts(sampling->holds, &owners);
    return (struct sampler_stats){.owners = owners,
                                  .ticks = sampling->tick,
                                  .late_ticks = sampling->tick - sampler->passes,
                                  .walks = sampling->walks,
                                  .signals = sampling->signals,
                                  .uses_fallback = sampling->uses_fallback,
                                  .fallback = jvm_snapshot_totals(),
                                  .missing_features = jvm_missing_features(),
                                  .threads = HASH_COUNT(sampler->members),
                                  .cold_threads = thread_tiers_resting_count(sampler->tiers)};
}
