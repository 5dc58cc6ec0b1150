/* Draws one of a lock's several owners. It asks threads at random until it meets an owner, so each has the
 * same chance at that moment, whether it holds on for long or not. If time runs out first, the caller's
 * earlier result stands for this one. That adds noise, but does not depend on who the owners are.
 *
 * Meanwhile a round of all threads counts the owners, which tells how many cannot be found. */
#include "base/minmax.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/locks/census_internal.h"

enum { MAX_SWEEPS = 32 };

/* The state of the draws for one lock. */
static struct sweep {
    const struct census_kind *kind;
    uintptr_t lock;
    int64_t used_ns;
    uint32_t total; /* as of the latest owner */
    uint32_t gc_count;
    /* The most that one slot has held, in this counting round and in the one before. */
    uint32_t heaviest, earlier_heaviest;
    uint64_t vain_visits; /* to slots, since the latest owner */

    struct slot_round counting;
    double found; /* the parts of the total that this counting round has met, each as of that moment */
    /* The part of the total that a counting round does not meet, over the latest rounds: */
    double missing, variance;
    uint32_t rounds;

    bool knows_all; /* the claims added up to the total after the latest round, and none has ended since */
} sweeps[MAX_SWEEPS];

/* The sweep of a lock that a collection has just moved. NULL unless only one can be that. */
static struct sweep *sweep_before_move(const struct census_kind *kind, const struct jvm_lock *lock,
                                       int64_t now_ns)
{
    struct sweep *found = NULL;
    for (struct sweep *sweep = sweeps; sweep < sweeps + MAX_SWEEPS; sweep++) {
        if (sweep->kind != kind || sweep->gc_count == lock->gc_count || now_ns - sweep->used_ns > NS_PER_S)
            continue;
        if (found)
            return NULL;
        found = sweep;
    }
    return found;
}

/* Takes the least recently used for a new lock. */
static struct sweep *sweep_of(const struct census_kind *kind, const struct jvm_lock *lock)
{
    struct sweep *sweep = sweeps;
    for (size_t i = 0; i < MAX_SWEEPS && sweep->lock != lock->address; i++)
        if (sweeps[i].lock == lock->address || sweeps[i].used_ns < sweep->used_ns)
            sweep = &sweeps[i];
    int64_t now_ns = monotonic_ns();
    if (sweep->lock != lock->address || sweep->kind != kind || now_ns - sweep->used_ns > CLAIM_MEMORY_NS) {
        struct sweep *moved = sweep_before_move(kind, lock, now_ns);
        if (moved)
            sweep = moved;
        else
            *sweep = (struct sweep){.kind = kind, .gc_count = ~lock->gc_count};
    }
    sweep->lock = lock->address;
    sweep->used_ns = now_ns;
    return sweep;
}

static bool is_complete(struct tally tally, uint32_t total)
{
    return tally.held > 0 && tally.held >= (total ? total : tally.total);
}

static void count_round(struct sweep *sweep)
{
    enum { MEMORY_ROUNDS = 256 };
    double missing = 1 - sweep->found;
    if (sweep->rounds < MEMORY_ROUNDS)
        sweep->rounds++;
    double deviation = missing - sweep->missing;
    sweep->missing += deviation / sweep->rounds;
    sweep->variance += (deviation * (missing - sweep->missing) - sweep->variance) / sweep->rounds;
}

/* The part of the total whose owners cannot be found. Owners change during a round, so it meets too few or
 * too many by chance. A shortfall counts only beyond three standard errors. */
static double missing_part(const struct sweep *sweep)
{
    enum { MIN_ROUNDS = 4 };
    if (sweep->rounds < MIN_ROUNDS || sweep->missing < 1e-9)
        return 0;
    return sweep->missing * sweep->missing * (sweep->rounds - 1) > 9 * sweep->variance ? sweep->missing : 0;
}

/* Asks the round's next slot. Returns one of its claims on the lock or NULL, and sets *weight to their sum.
 * total is as for census_sample. */
static const struct claim *ask_next_slot(struct sweep *sweep, struct slot_round *round, uint32_t total,
                                         uint32_t *weight)
{
    const struct census *census = sweep->kind->census;
    const struct claim *chosen = NULL;
    size_t count = census_ask_slot(sweep->kind, round, slot_round_next(round));
    *weight = 0;
    for (size_t i = census->claim_count - count; i < census->claim_count; i++) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock != sweep->lock || census_is_disputed(census, claim))
            continue;
        *weight += claim->weight;
        if (random_below(*weight) < claim->weight)
            chosen = claim;
    }
    sweep->vain_visits = chosen ? 0 : sweep->vain_visits + 1;
    if (!chosen)
        return NULL;
    sweep->total = (uint32_t)max_u64(total ? total : chosen->ownership.total, 1);
    *weight = (uint32_t)min_u64(*weight, sweep->total); /* a GC can spoil what was read */
    sweep->heaviest = (uint32_t)max_u64(sweep->heaviest, *weight);
    return chosen;
}

/* As many as have one owner on average, or all if no owner has been met. Once the first rounds have found the
 * owners' places, the time is better spent on draws. */
static uint32_t slots_to_count(const struct sweep *sweep)
{
    enum { FIRST_ROUNDS = 16, MAX_LATER_SLOTS = 192 };
    uint32_t count = sweep->counting.count;
    uint32_t slots = sweep->total ? count / sweep->total + 1 : count;
    return sweep->rounds < FIRST_ROUNDS ? slots : (uint32_t)min_u64(slots, MAX_LATER_SLOTS);
}

/* Goes on with the counting round. Returns whether that has ended it. */
static bool count_owners(struct sweep *sweep, uint32_t total, int64_t deadline_ns)
{
    struct slot_round *round = &sweep->counting;
    if (round->left == 0) {
        *round = census_begin_round(sweep->kind);
        sweep->found = 0;
        sweep->earlier_heaviest = sweep->heaviest;
        sweep->heaviest = 0;
    } else {
        slot_round_resume(round);
    }
    for (uint32_t slots = slots_to_count(sweep); slots > 0 && round->left > 0; slots--) {
        uint32_t weight;
        if (ask_next_slot(sweep, round, total, &weight))
            sweep->found += (double)weight / sweep->total;
        if (census_is_late(sweep->kind->census, round, deadline_ns))
            break;
    }
    if (round->left > 0)
        return false;
    if (sweep->total > 0)
        count_round(sweep);
    return true;
}

/* A slot that holds less than the heaviest is passed over now and then, so that its chance is by its weight.
 * NULL if the time runs out. */
static const struct claim *probe_for_owner(struct sweep *sweep, uint32_t total, int64_t deadline_ns)
{
    enum { PROBES_FOR_EACH_SLOT = 4 };
    struct slot_round probes =
        slot_round_probes(&sweep->counting, sweep->counting.count * PROBES_FOR_EACH_SLOT);
    while (probes.left > 0) {
        uint32_t weight;
        const struct claim *claim = ask_next_slot(sweep, &probes, total, &weight);
        if (claim && random_below((uint32_t)max_u64(sweep->heaviest, sweep->earlier_heaviest)) < weight)
            return claim;
        if (census_is_late(sweep->kind->census, &probes, deadline_ns))
            break;
    }
    return NULL;
}

/* While no owner changes, a draw needs no search. */
static const struct claim *draw_if_all_known(const struct census_kind *kind, struct sweep *sweep,
                                             const struct jvm_lock *lock, uint32_t total)
{
    struct tally tally = census_tally(kind->census, lock);
    const struct claim *claim = is_complete(tally, total) ? census_draw(kind, lock, tally.held) : NULL;
    sweep->knows_all = claim && claim->ownership.total <= tally.held;
    return sweep->knows_all ? claim : NULL;
}

static enum jvm_lookup_result draw_by_search(const struct census_kind *kind, struct sweep *sweep,
                                             struct jvm_lock *lock, uint32_t total, struct jvm_thread *owner)
{
    const uint64_t max_vain_rounds = 8; /* so many probes miss a single owner in 1 of 3,000 cases */
    if (count_owners(sweep, total, monotonic_ns() + census_slice_ns(lock) / 2)) {
        const struct claim *known = draw_if_all_known(kind, sweep, lock, total);
        if (known)
            return census_result(known, lock, owner);
    }
    if (sweep->vain_visits >= sweep->counting.count * (sweep->total ? max_vain_rounds : 1))
        return census_result(NULL, lock, owner); /* no owner can be found at all */
    const struct claim *claim = probe_for_owner(sweep, total, monotonic_ns() + census_slice_ns(lock));
    if (!claim)
        return census_skip(lock);
    lock->ownership.total = sweep->total;
    return census_result(happens(missing_part(sweep)) ? NULL : claim, lock, owner);
}

enum jvm_lookup_result census_sample(const struct census_kind *kind, struct jvm_lock *lock, uint32_t total,
                                     struct jvm_thread *owner)
{
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    struct sweep *sweep = sweep_of(kind, lock);
    census_renew(kind->census, lock->gc_count);
    if (sweep->gc_count != lock->gc_count) {
        /* Without the other threads' claims, the first of two that share an object would be believed. */
        sweep->gc_count = lock->gc_count;
        census_ask_all(kind);
        sweep->knows_all |= sweep->counting.count == 0;
    }
    const struct claim *claim = sweep->knows_all ? draw_if_all_known(kind, sweep, lock, total) : NULL;
    return claim ? census_result(claim, lock, owner) : draw_by_search(kind, sweep, lock, total, owner);
}
