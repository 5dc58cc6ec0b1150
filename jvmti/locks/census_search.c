/* Finds the only owner of a lock. A round of all threads goes on from tick to tick, a slice of time in each.
 */
#include "base/hash.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/locks/census_internal.h"
#include "jvmti/locks/search_budget.h"

/* What the searches of all kinds have found for a lock. */
struct sought_lock {
    uint64_t hash;
    int64_t since_ns;        /* when it was first seen without a claim; may be later than the truth */
    bool has_claim;          /* at the latest lookup */
    uint64_t ownerless_pass; /* the first in which it was found to have no owner, or 0 */
};

static const int64_t fresh_ns = CENSUS_SLICE_NS * 3 / 2;
static struct cpu_budget budget = {.percent = 3};

static struct sought_lock *find_sought(const struct jvm_lock *lock, int64_t now_ns)
{
    enum { SOUGHT_LOCKS = 2048 };
    static struct sought_lock locks[SOUGHT_LOCKS];
    uint64_t hash = hash_word(hash_word(0, lock->gc_count), lock->address);
    struct sought_lock *sought = &locks[hash % SOUGHT_LOCKS];
    if (sought->hash != hash)
        *sought = (struct sought_lock){.hash = hash, .since_ns = now_ns};
    return sought;
}

/* Whether all threads have been asked since the lock's wait began. The waiters that a pass meets right after
 * a quick round have nearly all waited during that round. */
static bool has_had_round(const struct census *census, int64_t sought_ns)
{
    const int64_t right_after_ns = NS_PER_MS / 4;
    if (sought_ns <= census->whole_began_ns)
        return true;
    return census->round.left == 0 && census->slice_ended_ns - census->whole_began_ns < 2 * CENSUS_SLICE_NS &&
           sought_ns - census->slice_ended_ns < right_after_ns;
}

/* The waiters of one pass share a slice. */
static bool is_slice_due(const struct census *census, const struct jvm_lock *lock, int64_t sought_ns)
{
    if (lock->pass)
        return census->slice_pass != lock->pass->serial && search_takes_turn(&budget, lock);
    return !has_had_round(census, sought_ns) || monotonic_ns() - census->slice_ended_ns > CENSUS_SLICE_NS;
}

/* Returns the CPU time that it took. */
static int64_t ask_next_slice(const struct census_kind *kind, const struct jvm_lock *lock)
{
    struct search_start start = search_begin();
    struct census *census = kind->census;
    if (census->round.left == 0) {
        census->round_began_ns = monotonic_ns();
        census->round = census_begin_round(kind);
    } else {
        slot_round_resume(&census->round);
    }
    census->left_before_slice = census->round.left;
    census_ask_slice(kind, &census->round, census_slice_ns(lock));
    if (census->round.left == 0)
        census->whole_began_ns = census->round_began_ns;
    census->slice_ended_ns = monotonic_ns();
    if (lock->pass)
        census->slice_pass = lock->pass->serial;
    return search_charge(&budget, lock, start);
}

/* In many applications no future ever has a runner, since callbacks complete them. So while no thread has
 * made a claim for long, rounds take a quarter of a percent of a core, and a wait counts as having no owner.
 */
static void ask_next_slice_slowly(const struct census_kind *kind, const struct jvm_lock *lock)
{
    enum { SLOWDOWN = 4 };
    struct cpu_budget *vain = &kind->census->vain_budget;
    vain->percent = 1;
    vain->burst_ns = 10 * NS_PER_MS * SLOWDOWN;
    cpu_budget_refill(vain, monotonic_ns());
    if (cpu_budget_left_ns(vain) >= 0)
        cpu_budget_spend(vain, SLOWDOWN * ask_next_slice(kind, lock));
}

static bool is_in_vain(const struct census *census, int64_t now_ns)
{
    return !census->claimed_ns || now_ns - census->claimed_ns > CLAIM_MEMORY_NS;
}

static enum jvm_lookup_result report_no_owner(struct sought_lock *sought, struct jvm_lock *lock,
                                              struct jvm_thread *owner)
{
    if (lock->pass && !sought->ownerless_pass)
        sought->ownerless_pass = lock->pass->serial;
    lock->ownership.is_searched = lock->pass && sought->ownerless_pass == lock->pass->serial;
    return census_result(NULL, lock, owner);
}

/* The chance with which an owner that the latest slice has found may stand for those that it has not. A round
 * asks each slot once, so the more of it a wait has sat through, the likelier the next slice is to find its
 * owner. Without this correction, slow tasks would stand for too many quick ones. */
static double chance_to_stand_for_others(const struct census *census, int64_t sought_ns, int64_t now_ns)
{
    double earlier_slots = census->round.count - census->left_before_slice;
    int64_t round_ns = now_ns - census->round_began_ns;
    if (census->left_before_slice >= census->round.count || round_ns <= 0)
        return 1;
    double part_waited = (double)earlier_of(now_ns - sought_ns, round_ns) / (double)round_ns;
    return 1 - part_waited * earlier_slots / (earlier_slots + census->round.left);
}

enum jvm_lookup_result census_search(const struct census_kind *kind, struct jvm_lock *lock,
                                     struct jvm_thread *owner)
{
    struct census *census = kind->census;
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    int64_t now_ns = monotonic_ns();
    struct sought_lock *sought = find_sought(lock, now_ns);
    struct tally tally = census_tally(census, lock);
    if (tally.held == 0 && sought->has_claim) /* as when a task leaves its queue */
        *sought = (struct sought_lock){.hash = sought->hash, .since_ns = now_ns};
    if (tally.held == 0 && is_slice_due(census, lock, sought->since_ns)) {
        if (is_in_vain(census, now_ns))
            ask_next_slice_slowly(kind, lock);
        else
            ask_next_slice(kind, lock);
        /* If the sampler has had to wait for a CPU, only slow tasks are left. */
        if (lock->pass && monotonic_ns() - now_ns > fresh_ns && !is_in_vain(census, now_ns))
            return census_skip(lock);
        tally = census_tally(census, lock);
    }
    if (tally.held == 0) {
        bool is_ownerless = is_in_vain(census, now_ns) || has_had_round(census, sought->since_ns);
        return is_ownerless ? report_no_owner(sought, lock, owner) : census_skip(lock);
    }
    enum jvm_lookup_result result = census_result(census_draw(kind, lock, tally.held), lock, owner);
    bool is_new = !sought->has_claim && now_ns - tally.made_ns < fresh_ns;
    lock->ownership.is_searched =
        is_new && happens(chance_to_stand_for_others(census, sought->since_ns, now_ns));
    sought->has_claim = true;
    return result;
}
