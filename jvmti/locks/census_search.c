/* Finds the only owner of a lock. A round of all threads goes on from tick to tick, a slice of time in each.
 */
#include "base/hash.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/locks/census_internal.h"

/* When the lock's owner was first sought. It may be later than the truth. */
static int64_t first_sought_ns(const struct jvm_lock *lock, int64_t now_ns)
{
    enum { SOUGHT_LOCKS = 2048 };
    static struct sought_lock {
        uint64_t hash;
        int64_t first_ns;
    } locks[SOUGHT_LOCKS];
    uint64_t hash = hash_word(hash_word(0, lock->gc_count), lock->address);
    struct sought_lock *sought = &locks[hash % SOUGHT_LOCKS];
    if (sought->hash != hash)
        *sought = (struct sought_lock){.hash = hash, .first_ns = now_ns};
    return sought->first_ns;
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
        return census->slice_pass != lock->pass->serial;
    return !has_had_round(census, sought_ns) || monotonic_ns() - census->slice_ended_ns > CENSUS_SLICE_NS;
}

static void ask_next_slice(const struct census_kind *kind, const struct jvm_lock *lock)
{
    struct census *census = kind->census;
    if (census->round.left == 0) {
        census->round_began_ns = monotonic_ns();
        census->round = census_begin_round(kind);
    } else {
        slot_round_resume(&census->round);
    }
    census_ask_slice(kind, &census->round);
    if (census->round.left == 0)
        census->whole_began_ns = census->round_began_ns;
    census->slice_ended_ns = monotonic_ns();
    if (lock->pass)
        census->slice_pass = lock->pass->serial;
}

/* In many applications no future ever has a runner, since callbacks complete them. So while no thread has
 * made a claim for long, rounds take a quarter of a percent of a core, and a wait counts as having no owner.
 */
static void ask_next_slice_slowly(const struct census_kind *kind, const struct jvm_lock *lock)
{
    enum { SLOWDOWN = 4 };
    struct cpu_budget *budget = &kind->census->vain_budget;
    budget->percent = 1;
    budget->burst_ns = 10 * NS_PER_MS * SLOWDOWN;
    cpu_budget_refill(budget, monotonic_ns());
    if (cpu_budget_left_ns(budget) < 0)
        return;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    ask_next_slice(kind, lock);
    cpu_budget_spend(budget, SLOWDOWN * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));
}

static bool is_in_vain(const struct census *census, int64_t now_ns)
{
    return !census->claimed_ns || now_ns - census->claimed_ns > CLAIM_MEMORY_NS;
}

enum jvm_lookup_result census_search(const struct census_kind *kind, struct jvm_lock *lock,
                                     struct jvm_thread *owner)
{
    struct census *census = kind->census;
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    uint32_t held = census_tally(census, lock).held;
    if (held > 0)
        return census_result(census_draw(kind, lock, held), lock, owner);

    int64_t now_ns = monotonic_ns();
    int64_t sought_ns = first_sought_ns(lock, now_ns);
    if (is_slice_due(census, lock, sought_ns)) {
        if (is_in_vain(census, now_ns))
            ask_next_slice_slowly(kind, lock);
        else
            ask_next_slice(kind, lock);
        held = census_tally(census, lock).held;
    }
    if (held > 0)
        return census_result(census_draw(kind, lock, held), lock, owner);
    if (is_in_vain(census, now_ns) || has_had_round(census, sought_ns))
        return census_result(NULL, lock, owner);
    return census_skip(lock);
}
