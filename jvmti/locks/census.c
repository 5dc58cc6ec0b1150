#include "jvmti/locks/census.h"

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/witness.h"

static const int64_t fresh_ns = NS_PER_MS / 2;    /* so that the waiters of one pass share an answer */
static const int64_t slice_ns = 3 * NS_PER_MS;    /* of a round of all threads */
static const int64_t burst_ns = 20 * NS_PER_MS;   /* of each step's budget */
static const int64_t claimant_ns = 10 * NS_PER_S; /* how long a thread stays a claimant */

uint32_t census_random(uint32_t limit)
{
    static uint64_t draws;
    return (uint32_t)(random_at((uint64_t)monotonic_ns(), draws++) % limit);
}

static void note_claimant(struct census *census, uintptr_t id)
{
    size_t index = 0;
    while (index < census->claimant_count && census->claimants[index].id != id)
        index++;
    if (index == MAX_CLAIMANTS)
        return;
    if (index == census->claimant_count) {
        census->claimant_count++;
        census->has_new_claimant = true;
    }
    census->claimants[index] = (struct claimant){.id = id, .claimed_ns = monotonic_ns()};
}

/* The claims of the thread that is being asked are the last. */
bool census_has(const struct census *census, const struct claim *claim)
{
    for (size_t i = census->claim_count; i-- > 0;) {
        const struct claim *other = &census->claims[i];
        if (other->ownership.thread != claim->ownership.thread)
            return false;
        if (other->lock == claim->lock && other->object == claim->object)
            return true;
    }
    return false;
}

void census_add(struct census *census, const struct claim *claim)
{
    if (claim->lock > OOP_NEEDS_BARRIER && census->claim_count < MAX_CLAIMS && !census_has(census, claim))
        census->claims[census->claim_count++] = *claim;
}

static void ask_again(const struct census_kind *kind, uintptr_t id)
{
    struct census *census = kind->census;
    for (size_t i = census->claim_count; i-- > 0;)
        if (census->claims[i].ownership.thread == id)
            census->claims[i] = census->claims[--census->claim_count];
    struct jvm_virtual mounted;
    if (vthreads_enabled && vthread_mounted_on(id, &mounted) == JVM_FOUND)
        return; /* a carrier's frames are not its own */
    size_t count = census->claim_count;
    kind->ask(census, id);
    if (census->claim_count > count)
        note_claimant(census, id);
}

static void ask_claimants(const struct census_kind *kind)
{
    struct census *census = kind->census;
    int64_t now_ns = monotonic_ns();
    if (census->claimant_count < MAX_CLAIMANTS)
        census->claim_count = 0; /* all of them are made again below */
    for (size_t i = census->claimant_count; i-- > 0;) {
        ask_again(kind, census->claimants[i].id);
        if (now_ns - census->claimants[i].claimed_ns > claimant_ns)
            census->claimants[i] = census->claimants[--census->claimant_count];
    }
}

struct round {
    const struct census_kind *kind;
    size_t *position;
    int64_t deadline_ns;
};

static bool ask_until_deadline(uintptr_t id, const void *context)
{
    const struct round *round = context;
    if ((*round->position)++ < round->kind->census->cursor)
        return false;
    ask_again(round->kind, id);
    return monotonic_ns() > round->deadline_ns;
}

static void ask_all(const struct census_kind *kind)
{
    struct census *census = kind->census;
    size_t position = 0;
    struct round round = {.kind = kind, .position = &position, .deadline_ns = monotonic_ns() + slice_ns};
    census->cursor = thread_list_find(ask_until_deadline, &round) ? position : 0;
    if (census->cursor == 0) {
        census->was_in_vain = !census->has_new_claimant;
        census->has_new_claimant = false;
    }
}

static int64_t budget_left_ns(struct census_step *step, int64_t now_ns)
{
    step->budget.percent = 2;
    step->budget.burst_ns = burst_ns;
    cpu_budget_refill(&step->budget, now_ns);
    return cpu_budget_left_ns(&step->budget);
}

bool census_takes_turn(const struct census_kind *kind)
{
    return census_random((uint32_t)burst_ns * 3 / 4) <
           budget_left_ns(&kind->census->of_claimants, monotonic_ns());
}

/* Runs a step unless it has just run. False if its budget is spent. A step may take 2% of a core, divided by
 * slowdown. */
static bool run_step(const struct census_kind *kind, struct census_step *step,
                     void (*run)(const struct census_kind *kind), int slowdown)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns - step->done_ns < fresh_ns)
        return true;
    if (budget_left_ns(step, now_ns) < 0)
        return false;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    kind->census->serial++;
    run(kind);
    cpu_budget_spend(&step->budget, slowdown * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));
    step->done_ns = monotonic_ns();
    return true;
}

/* Some waits never have an owner, and others have none while they change hands. The search for those must not
 * use up the budget for all owners, so it slows down after a round that was in vain. */
static bool search_further(const struct census_kind *kind)
{
    enum { SLOWDOWN = 2, SLOWDOWN_IN_VAIN = 8 };
    struct census *census = kind->census;
    if (monotonic_ns() - census->of_all.done_ns > claimant_ns)
        census->was_in_vain = false;
    return run_step(kind, &census->of_all, ask_all, census->was_in_vain ? SLOWDOWN_IN_VAIN : SLOWDOWN);
}

struct tally {
    uint32_t held;  /* the sum of the claims' weights */
    uint32_t total; /* the largest that a claim gives */
};

/* Also drops the lock's claims that no longer hold, and all claims after a GC. */
static struct tally tally_claims(struct census *census, const struct jvm_lock *lock)
{
    if (census->gc_count != lock->gc_count) {
        census->gc_count = lock->gc_count;
        census->claim_count = 0;
        census->of_claimants.done_ns = 0;
    }
    struct tally tally = {0};
    for (size_t i = census->claim_count; i-- > 0;) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock != lock->address)
            continue;
        if (!witnesses_hold(&claim->ownership)) {
            census->claims[i] = census->claims[--census->claim_count];
            continue;
        }
        tally.held += claim->weight;
        if (claim->ownership.total > tally.total)
            tally.total = claim->ownership.total;
    }
    return tally;
}

bool census_knows(const struct census_kind *kind, const struct jvm_lock *lock)
{
    return tally_claims(kind->census, lock).held > 0;
}

static bool is_complete(struct tally tally, uint32_t total)
{
    return tally.held > 0 && tally.held >= (total ? total : tally.total);
}

/* The claim that covers a position among the lock's weights, or NULL. */
static const struct claim *claim_at(const struct census *census, uintptr_t lock, uint32_t position)
{
    for (size_t i = 0; i < census->claim_count; i++) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock != lock)
            continue;
        if (position < claim->weight)
            return claim;
        position -= claim->weight;
    }
    return NULL;
}

/* The current claim of the same thread to the same object, or NULL if there is none or another thread has
 * one.
 */
static const struct claim *confirm(const struct census_kind *kind, struct claim earlier)
{
    ask_again(kind, earlier.ownership.thread);
    const struct claim *confirmed = NULL;
    for (size_t i = 0; i < kind->census->claim_count; i++) {
        const struct claim *claim = &kind->census->claims[i];
        if (claim->lock != earlier.lock || claim->object != earlier.object)
            continue;
        if (claim->ownership.thread != earlier.ownership.thread)
            return NULL;
        confirmed = claim;
    }
    return confirmed;
}

enum jvm_lookup_result census_choose(const struct census_kind *kind, struct jvm_lock *lock, uint32_t total,
                                     struct jvm_thread *owner)
{
    struct census *census = kind->census;
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    struct tally tally = tally_claims(census, lock);
    if (!is_complete(tally, total)) {
        /* To choose among the claims that are left would favour the threads that hold on longest. */
        lock->ownership.is_skipped = !run_step(kind, &census->of_claimants, ask_claimants, 1);
        if (lock->ownership.is_skipped)
            return JVM_GC_ACTIVE;
        tally = tally_claims(census, lock);
    }
    if (!is_complete(tally, total) && search_further(kind))
        tally = tally_claims(census, lock);

    lock->ownership.total = total ? total : tally.total;
    uint32_t choices = tally.held > lock->ownership.total ? tally.held : lock->ownership.total;
    const struct claim *claim = choices ? claim_at(census, lock->address, census_random(choices)) : NULL;
    if (claim && !kind->trusts_witnesses)
        claim = confirm(kind, *claim);
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    if (!claim)
        return JVM_NONE;
    lock->ownership = claim->ownership;
    *owner =
        (struct jvm_thread){.id = claim->ownership.thread, .tid = java_thread_tid(claim->ownership.thread)};
    return owner->tid > 0 ? JVM_FOUND : JVM_NONE;
}
