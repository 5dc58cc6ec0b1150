/* Draws one of a lock's several owners. It asks the threads in random order, stops at the first owner, and
 * goes on from there at the next lookup. So each owner is met once in a round, whether it holds on for long
 * or not, and a lookup that takes several ticks favours nobody.
 *
 * A second round counts the owners, which tells how many cannot be found. The first one cannot do that: as it
 * always stops at an owner, it meets one too many in a round if the owners change from tick to tick. */
#include "jvmti/hotspot/heap.h"
#include "jvmti/locks/census_internal.h"

enum { MAX_SWEEPS = 32 };

/* The state of the draws for one lock. */
static struct sweep {
    const struct census_kind *kind;
    uintptr_t lock;
    int64_t used_ns;
    struct slot_round round;
    uint32_t repeats; /* how many more draws the round's latest slot has, since it holds several */
    uint32_t total;   /* as of the latest owner */
    uint32_t ends;    /* how many rounds have ended since the latest owner */
    uint32_t gc_count;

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

/* Asks the round's latest slot. Returns one of its claims on the lock or NULL, and sets *weight to their sum.
 */
static const struct claim *ask_slot(const struct census_kind *kind, const struct sweep *sweep,
                                    const struct slot_round *round, uint32_t *weight)
{
    const struct census *census = kind->census;
    const struct claim *chosen = NULL;
    size_t count = census_ask_slot(kind, round, round->slot);
    *weight = 0;
    for (size_t i = census->claim_count - count; i < census->claim_count; i++) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock != sweep->lock || census_is_disputed(census, claim))
            continue;
        *weight += claim->weight;
        if (random_below(*weight) < claim->weight)
            chosen = claim;
    }
    return chosen;
}

/* Asks as many slots as have one owner on average. */
static void count_owners(const struct census_kind *kind, struct sweep *sweep, int64_t deadline_ns)
{
    struct slot_round *round = &sweep->counting;
    if (round->left == 0) {
        *round = census_begin_round(kind);
        sweep->found = 0;
    }
    for (uint32_t slots = round->count / sweep->total + 1; slots > 0 && round->left > 0; slots--) {
        uint32_t weight;
        slot_round_next(round);
        ask_slot(kind, sweep, round, &weight);
        sweep->found += weight < sweep->total ? (double)weight / sweep->total : 1;
        if (census_is_late(kind->census, round, deadline_ns))
            break;
    }
    if (round->left == 0)
        count_round(sweep);
}

/* NULL if the round ends or the time does. */
static const struct claim *find_next_owner(const struct census_kind *kind, struct sweep *sweep,
                                           uint32_t total, int64_t deadline_ns)
{
    while (sweep->round.left > 0) {
        uint32_t weight;
        slot_round_next(&sweep->round);
        const struct claim *claim = ask_slot(kind, sweep, &sweep->round, &weight);
        if (claim) {
            sweep->total = total ? total : claim->ownership.total;
            sweep->repeats = weight <= sweep->total ? weight - 1 : 0; /* a GC can spoil what was read */
            sweep->ends = 0;
            return claim;
        }
        if (census_is_late(kind->census, &sweep->round, deadline_ns))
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

static enum jvm_lookup_result result_of_draw(const struct sweep *sweep, const struct claim *claim,
                                             struct jvm_lock *lock, struct jvm_thread *owner)
{
    lock->ownership.total = sweep->total;
    return census_result(happens(missing_part(sweep)) ? NULL : claim, lock, owner);
}

static enum jvm_lookup_result draw_by_search(const struct census_kind *kind, struct sweep *sweep,
                                             struct jvm_lock *lock, uint32_t total, struct jvm_thread *owner)
{
    enum { MAX_EMPTY_ROUNDS = 3 };
    slot_round_resume(&sweep->round);
    if (sweep->total > 0)
        count_owners(kind, sweep, monotonic_ns() + census_slice_ns(lock) / 2);
    int64_t deadline_ns = monotonic_ns() + census_slice_ns(lock);
    if (sweep->repeats > 0) {
        uint32_t weight;
        sweep->repeats--;
        const struct claim *claim = ask_slot(kind, sweep, &sweep->round, &weight);
        /* If the slot's hold is over, the caller's earlier result stands for it. */
        return claim ? result_of_draw(sweep, claim, lock, owner) : census_skip(lock);
    }
    for (int rounds = 0; rounds < 2; rounds++) {
        if (sweep->round.count == 0)
            sweep->round = census_begin_round(kind);
        const struct claim *claim = find_next_owner(kind, sweep, total, deadline_ns);
        if (claim)
            return result_of_draw(sweep, claim, lock, owner);
        if (sweep->round.left > 0)
            break;
        sweep->round.count = 0;
        sweep->ends++;
        claim = draw_if_all_known(kind, sweep, lock, total);
        if (claim)
            return census_result(claim, lock, owner);
        if (sweep->ends > (sweep->total ? MAX_EMPTY_ROUNDS : 1)) /* no owner can be found at all */
            return census_result(NULL, lock, owner);
    }
    return census_skip(lock);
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
        sweep->knows_all |= sweep->round.count == 0;
    }
    const struct claim *claim = sweep->knows_all ? draw_if_all_known(kind, sweep, lock, total) : NULL;
    return claim ? census_result(claim, lock, owner) : draw_by_search(kind, sweep, lock, total, owner);
}
