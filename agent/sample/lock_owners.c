#include "agent/sample/lock_owners.h"

#include <stdlib.h>

#include "agent/sample/owner_lookup.h"
#include "agent/sample/state_and_idle.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/hash.h"
#include "base/memory/uthash_config.h"
#include "base/oom.h"

enum { COST_SMOOTHING = 16 }; /* the mean cost is that of about so many of the latest chains */

/* A lock that a sampled thread or an owner waited for, in this pass or the one before. */
struct contended_lock {
    struct lock_state state;
    struct lock_chain *chain; /* from this lock on; NULL if only owners have waited for it */
    uint64_t pass;            /* the latest in which a thread waited for it */
    uint64_t lookup_pass;     /* the latest in which state was brought up to date */
    uint64_t chain_pass;      /* the latest in which chain was renewed, or kept for lack of budget */
    UT_hash_handle hh;        /* by state.lock.address */
};

struct lock_owners {
    struct owner_lookup lookup;
    struct contended_lock *locks;
    uint64_t pass;
    struct cpu_budget budget;
    double chain_cost_ns; /* a moving average */
    uint64_t due_chains;  /* in this pass */
    double chance; /* that this pass follows a chain which is due; 1 or more while the budget suffices */
    struct lock_owner_stats stats;
};

struct lock_owners *lock_owners_new(struct stack_table *stacks, struct label_texts *texts,
                                    struct thread_set *threads, struct peers *peers)
{
    struct lock_owners *owners = malloc(sizeof *owners);
    if (!owners)
        return NULL;
    *owners = (struct lock_owners){
        .lookup = {.stacks = stacks, .texts = texts, .threads = threads, .peers = peers},
        .budget = {.percent = 5, .burst_ns = 20 * NS_PER_MS},
    };
    if (!owner_lookup_init(&owners->lookup)) {
        lock_owners_free(owners);
        return NULL;
    }
    return owners;
}

static void remove_lock(struct lock_owners *owners, struct contended_lock *entry)
{
    HASH_DEL(owners->locks, entry); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
    lock_state_clear(&entry->state);
    lock_chain_release(entry->chain);
    free(entry);
}

void lock_owners_free(struct lock_owners *owners)
{
    if (!owners)
        return;
    while (owners->locks)
        remove_lock(owners, owners->locks);
    owner_lookup_clear(&owners->lookup);
    free(owners);
}

bool lock_owners_collect(struct lock_owners *owners)
{
    bool any_pending = false;
    for (struct contended_lock *entry = owners->locks; entry; entry = entry->hh.next)
        any_pending |= owner_lookup_collect(&owners->lookup, &entry->state);
    return any_pending;
}

/* Refills the budget, and returns how much of it this pass should spend. Under overload, what is left settles
 * at a quarter of the burst. So the budget seldom runs out within a pass, which would favour the first locks.
 */
static double plan_spending_ns(struct cpu_budget *budget, int64_t now_ns)
{
    double earlier_ns = (double)cpu_budget_left_ns(budget);
    cpu_budget_refill(budget, now_ns);
    double left_ns = (double)cpu_budget_left_ns(budget);
    double settled_ns = (double)budget->burst_ns / 4;
    if (left_ns > 2 * settled_ns)
        return left_ns - settled_ns;
    return (left_ns - earlier_ns) * left_ns / settled_ns;
}

void lock_owners_begin_pass(struct lock_owners *owners, int64_t now_ns)
{
    for (struct contended_lock *entry = owners->locks, *next; entry; entry = next) {
        next = entry->hh.next;
        if (entry->pass != owners->pass)
            remove_lock(owners, entry);
    }
    owners->pass++;
    owners->lookup.signalled_count = 0;
    double wanted_ns = (double)owners->due_chains * owners->chain_cost_ns;
    double planned_ns = plan_spending_ns(&owners->budget, now_ns);
    owners->chance = wanted_ns > 0 ? planned_ns / wanted_ns : 1;
    owners->due_chains = 0;
}

/* The entry of a lock that a thread waits for in this pass. NULL if memory is short. */
static struct contended_lock *enter_lock(struct lock_owners *owners, const struct jvm_lock *lock)
{
    struct contended_lock *entry = NULL;
    HASH_FIND(hh, owners->locks, &lock->address, sizeof lock->address, entry);
    if (!entry) {
        entry = oom_check(calloc(1, sizeof *entry));
        if (!entry)
            return NULL;
        entry->state.lock = *lock;
        HASH_ADD(hh, owners->locks, state.lock.address, sizeof lock->address, entry);
        if (!entry->hh.tbl) {
            free(entry);
            return NULL;
        }
    }
    if (entry->pass != owners->pass) {
        entry->pass = owners->pass;
        struct jvm_ownership ownership = entry->state.lock.ownership; /* a pending signal is checked by it */
        entry->state.lock = *lock;
        entry->state.lock.ownership = ownership;
    }
    return entry;
}

static void look_up_once(struct lock_owners *owners, struct contended_lock *entry)
{
    if (entry->lookup_pass != owners->pass)
        owner_lookup_update(&owners->lookup, &entry->state);
    entry->lookup_pass = owners->pass;
}

static bool has_hop(const struct lock_chain *chain, const struct lock_info *info)
{
    for (size_t i = 0; i < chain->count; i++)
        if (chain->hops[i] == info)
            return true;
    return false;
}

/* While the GC hides the rest of a chain, that rest is taken from the earlier chain, if it led through the
 * same thread. */
static void keep_rest(struct lock_chain *chain, const struct lock_chain *earlier)
{
    size_t last = chain->count - 1;
    if (!earlier || earlier->count <= last || !lock_info_has_thread(chain->hops[last]) ||
        !jvm_same_thread(&earlier->hops[last]->owner, &chain->hops[last]->owner))
        return;
    for (; chain->count < earlier->count; chain->count++)
        chain->hops[chain->count] = earlier->hops[chain->count];
    chain->end = earlier->end;
}

/* Adds to *chain the lock that the owner of `last`, its last lock, waits for. Returns that lock, or NULL if
 * the chain ends. */
static struct contended_lock *add_hop(struct lock_owners *owners, struct lock_chain *chain,
                                      const struct contended_lock *last, const struct lock_chain *earlier)
{
    if (last->state.next == JVM_GC_ACTIVE)
        keep_rest(chain, earlier);
    struct contended_lock *entry =
        last->state.next == JVM_FOUND ? enter_lock(owners, &last->state.next_lock) : NULL;
    if (!entry)
        return NULL;
    look_up_once(owners, entry);
    struct lock_info *info = entry->state.info;
    if (!info || info->labels.texts[HOP_POOL] == NO_TEXT) {
        if (entry->state.next == JVM_GC_ACTIVE)
            keep_rest(chain, earlier);
        return NULL;
    }
    if (info->labels.kind == HOP_LOCK && lock_info_has_thread(info) &&
        jvm_same_thread(&info->owner, &last->state.owner))
        return NULL; /* the owner has just got that lock too */
    if (has_hop(chain, info))
        chain->end = CHAIN_END_CYCLE;
    else if (chain->count == MAX_HOPS)
        chain->end = CHAIN_END_LIMIT;
    else
        chain->hops[chain->count++] = info;
    return chain->end == CHAIN_END_NONE ? entry : NULL;
}

/* Makes entry->chain from the lock's current info. With follows, it has the further hops too. */
static void renew_chain(struct lock_owners *owners, struct contended_lock *entry, bool follows)
{
    struct lock_chain chain = {.count = 1, .hops = {entry->state.info}};
    for (const struct contended_lock *last = entry; last && follows && entry->state.info;)
        last = add_hop(owners, &chain, last, entry->chain);
    if (lock_chain_equals(entry->chain, &chain))
        return;
    struct lock_chain *renewed = entry->state.info ? lock_chain_new(&chain) : NULL;
    lock_chain_release(entry->chain);
    entry->chain = renewed;
}

/* Past the budget, each chain has the same chance, whatever its threads do and wherever its turn is in the
 * pass. A chain that is kept until its next turn then stands for that time without bias. */
static bool may_follow(const struct lock_owners *owners, const struct contended_lock *entry)
{
    double random = (double)random_at(entry->state.lock.address, owners->pass) / (double)UINT64_MAX;
    return random <= owners->chance && cpu_budget_left_ns(&owners->budget) > 0;
}

/* A chain is followed to its end or not at all, or the budget would make its middle look like a root cause.
 */
static void update_chain(struct lock_owners *owners, struct contended_lock *entry)
{
    owners->due_chains++;
    owners->stats.lookups++;
    if (may_follow(owners, entry)) {
        int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        look_up_once(owners, entry);
        renew_chain(owners, entry, /* follows: */ true);
        int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        if (entry->state.next == JVM_GC_ACTIVE && entry->state.lock.ownership.is_skipped)
            owners->stats.skipped++;
        cpu_budget_spend(&owners->budget, cost_ns);
        owners->chain_cost_ns += ((double)cost_ns - owners->chain_cost_ns) / COST_SMOOTHING;
        return;
    }
    owners->stats.skipped++;
    if (entry->chain)
        return;
    struct contended_lock unseen = {.state.lock = entry->state.lock};
    owner_lookup_skip(&owners->lookup, &unseen.state);
    renew_chain(owners, &unseen, /* follows: */ false);
    lock_state_clear(&unseen.state);
    entry->chain = unseen.chain;
}

/* An entry is new if the last pass did not see the lock, or if the GC has moved the lock. The waiter's
 * earlier result still applies then. But a monitor never moves, so one at a new address is another lock. */
static void inherit_chain(struct contended_lock *entry, struct lock_chain *earlier)
{
    const struct jvm_lock *lock = &entry->state.lock;
    if (entry->chain || !earlier || (lock->is_monitor && earlier->hops[0]->address != lock->address))
        return;
    entry->chain = lock_chain_retain(earlier);
    if (!entry->state.info)
        entry->state.info = lock_info_retain(earlier->hops[0]);
}

/* Whether the lookup of this pass found that the waiter has the lock by now, or runs the task itself. */
static bool is_over(const struct lock_owners *owners, const struct contended_lock *entry,
                    const struct jvm_thread *waiter)
{
    const struct lock_info *first = entry->chain->hops[0];
    return entry->lookup_pass == owners->pass && lock_info_has_thread(first) && first->labels.total == 0 &&
           jvm_same_thread(&first->owner, waiter);
}

struct lock_chain *lock_owners_find(struct lock_owners *owners, const struct jvm_thread *waiter,
                                    struct thread_snapshot snapshot, struct lock_chain *earlier)
{
    struct jvm_lock lock;
    enum jvm_lookup_result lookup = jvm_lock_awaited(waiter, jvm_wait_of(snapshot.contention), &lock);
    if (lookup == JVM_GC_ACTIVE)
        return earlier;
    struct contended_lock *entry = lookup == JVM_FOUND ? enter_lock(owners, &lock) : NULL;
    if (!entry)
        return NULL;
    if (entry->chain_pass != owners->pass) {
        if (entry->chain_pass + 1 != owners->pass) { /* only owners have waited since the chain was made */
            lock_chain_release(entry->chain);
            entry->chain = NULL;
        }
        entry->chain_pass = owners->pass;
        inherit_chain(entry, earlier);
        update_chain(owners, entry);
    }
    return entry->chain && !is_over(owners, entry, waiter) ? entry->chain : NULL;
}

void lock_owners_add_stats(const struct lock_owners *owners, struct lock_owner_stats *sum)
{
    if (!owners)
        return;
    sum->lookups += owners->stats.lookups;
    sum->skipped += owners->stats.skipped;
}

void lock_owners_remap(struct lock_owners *owners, struct compaction *compaction)
{
    if (!owners)
        return;
    taker_names_clear(&owners->lookup.takers);
    for (struct contended_lock *entry = owners->locks; entry; entry = entry->hh.next) {
        compaction_remap_text(compaction, &entry->state.type);
        lock_info_remap(entry->state.info, compaction);
        lock_chain_remap(entry->chain, compaction);
    }
}
