#include "agent/sample/lock_owners.h"

#include <stdlib.h>

#include "agent/sample/latest_chains.h"
#include "agent/sample/owner_lookup.h"
#include "agent/sample/state_and_idle.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/hash.h"
#include "base/memory/uthash_config.h"
#include "base/oom.h"
#include "base/wait_budget.h"

enum { SMOOTHING = 16 }; /* a moving average is that of about so many of the latest values */

/* A lock that a sampled thread or an owner waited for, in this pass or the one before. */
struct contended_lock {
    struct lock_state state;
    struct lock_chain *chain; /* from this lock on; NULL if only owners have waited for it */
    uint64_t pass;            /* the latest in which a thread waited for it */
    uint64_t lookup_pass;     /* the latest in which state was brought up to date */
    uint64_t chain_pass;      /* the latest in which chain was renewed, or kept for lack of budget */
    bool was_followed;        /* chain comes from a lookup, in that pass or an earlier one */
    bool chain_is_cut;        /* in that pass, a skipped search kept it from being followed to its end */
    UT_hash_handle hh;        /* by state.lock.address */
};

struct lock_owners {
    struct owner_lookup lookup;
    struct contended_lock *locks;
    struct latest_chains latest;   /* by the waiter's place */
    struct latest_chains searched; /* likewise, but only those whose first hop took a search */
    struct latest_chains rests;    /* by an owner's place: the hops after that owner */
    uint64_t pass;
    int64_t pass_ns;
    struct cpu_budget budget;
    double chain_cost_ns;   /* a moving average */
    double mean_due_chains; /* likewise */
    uint64_t due_chains;    /* in this pass */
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
        .latest = latest_chains_empty(),
        .searched = latest_chains_empty(),
        .rests = latest_chains_empty(),
        .budget = {.percent = WAIT_BUDGET_PERCENT, .burst_ns = 20 * NS_PER_MS},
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

static void forget_places(struct lock_owners *owners)
{
    latest_chains_clear(&owners->latest);
    latest_chains_clear(&owners->rests);
    latest_chains_clear(&owners->searched);
}

void lock_owners_free(struct lock_owners *owners)
{
    if (!owners)
        return;
    while (owners->locks)
        remove_lock(owners, owners->locks);
    forget_places(owners);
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

void lock_owners_begin_pass(struct lock_owners *owners, int64_t now_ns)
{
    for (struct contended_lock *entry = owners->locks, *next; entry; entry = next) {
        next = entry->hh.next;
        if (entry->pass != owners->pass)
            remove_lock(owners, entry);
    }
    owners->pass++;
    owners->pass_ns = now_ns;
    owners->lookup.signalled_count = 0;
    owners->lookup.pass.serial = random_at((uint64_t)now_ns, owners->pass);
    owners->mean_due_chains += ((double)owners->due_chains - owners->mean_due_chains) / SMOOTHING;
    double wanted_ns = owners->mean_due_chains * owners->chain_cost_ns;
    double planned_ns = cpu_budget_plan_ns(&owners->budget, now_ns);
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

/* Whether the JVM's own budget for searches kept the latest lookup from finding the owner. */
static bool search_was_skipped(const struct contended_lock *entry)
{
    return entry->state.next == JVM_GC_ACTIVE && entry->state.lock.ownership.is_skipped;
}

static bool was_searched_for(const struct contended_lock *entry)
{
    return entry->state.next != JVM_GC_ACTIVE && entry->state.lock.ownership.is_searched;
}

/* Adds to *chain, which begins at `first`, the lock that the owner of `last`, its last lock, waits for.
 * Returns that lock, or NULL if the chain ends. */
static struct contended_lock *add_hop(struct lock_owners *owners, struct lock_chain *chain,
                                      const struct contended_lock *last, struct contended_lock *first,
                                      bool *was_searched)
{
    const struct lock_chain *earlier = first->chain;
    if (last->state.next == JVM_GC_ACTIVE)
        lock_chain_keep_rest(chain, earlier);
    struct contended_lock *entry =
        last->state.next == JVM_FOUND ? enter_lock(owners, &last->state.next_lock) : NULL;
    if (!entry)
        return NULL;
    look_up_once(owners, entry);
    /* To drop the chain instead would favour the chains that need no search. */
    if (search_was_skipped(entry) && latest_chains_add_rest(&owners->rests, chain))
        return NULL;
    *was_searched = was_searched_for(entry);
    struct lock_info *info = entry->state.info;
    if (!info || info->labels.texts[HOP_POOL] == NO_TEXT) {
        first->chain_is_cut |= search_was_skipped(entry);
        if (entry->state.next == JVM_GC_ACTIVE)
            lock_chain_keep_rest(chain, earlier);
        return NULL;
    }
    if (info->labels.kind == HOP_LOCK && lock_info_has_thread(info) &&
        jvm_same_thread(&info->owner, &last->state.owner))
        return NULL; /* the owner has just got that lock too */
    if (lock_chain_has_hop(chain, info))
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
    bool was_searched[MAX_HOPS] = {false};
    for (const struct contended_lock *last = entry; last && follows && entry->state.info;)
        last = add_hop(owners, &chain, last, entry, &was_searched[chain.count - 1]);
    if ((!entry->chain || !entry->chain_is_cut) && !lock_chain_equals(entry->chain, &chain)) {
        struct lock_chain *renewed = entry->state.info ? lock_chain_new(&chain) : NULL;
        lock_chain_release(entry->chain);
        entry->chain = renewed;
    }
    /* From entry->chain, which retains the hops that `rests` may release. */
    for (size_t hop = 0; entry->chain && !entry->chain_is_cut && hop < entry->chain->count; hop++)
        if (was_searched[hop])
            latest_chains_set_rest(&owners->rests, entry->chain, hop);
}

/* Decides whether a chain that is due is followed in this pass. Past the budget, each has the same chance,
 * whatever its threads do and wherever its turn is in the pass. */
static bool takes_turn(struct lock_owners *owners, uint64_t seed)
{
    owners->due_chains++;
    owners->stats.lookups++;
    double random = (double)random_at(seed, owners->pass) / (double)UINT64_MAX;
    if (random <= owners->chance && cpu_budget_left_ns(&owners->budget) > 0)
        return true;
    owners->stats.skipped++;
    return false;
}

static void charge(struct lock_owners *owners, int64_t cost_ns)
{
    cost_ns = wait_budget_charge(cost_ns, owners->pass_ns);
    cpu_budget_spend(&owners->budget, cost_ns);
    owners->chain_cost_ns += ((double)cost_ns - owners->chain_cost_ns) / SMOOTHING;
}

/* A chain is followed to its end or not at all, or the budget would make its middle look like a root cause.
 */
static void follow_chain(struct lock_owners *owners, struct contended_lock *entry)
{
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    owners->lookup.pass.search_ns = 0; /* searches are charged to a budget of their own */
    look_up_once(owners, entry);
    entry->chain_is_cut = search_was_skipped(entry);
    renew_chain(owners, entry, /* follows: */ true);
    int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns - owners->lookup.pass.search_ns;
    charge(owners, cost_ns > 0 ? cost_ns : 0);
    if (entry->chain_is_cut)
        owners->stats.skipped++;
    else
        entry->was_followed = true;
}

/* Gives a lock that has never had a turn a chain with only its class. */
static void name_lock(struct lock_owners *owners, struct contended_lock *entry)
{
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

/* Whether this is the entry's first waiter in this pass, for which its chain must be brought up to date. */
static bool begin_chain(struct lock_owners *owners, struct contended_lock *entry, struct lock_chain *earlier)
{
    if (entry->chain_pass == owners->pass)
        return false;
    if (entry->chain_pass + 1 != owners->pass) { /* only owners have waited since the chain was made */
        lock_chain_release(entry->chain);
        entry->chain = NULL;
        entry->was_followed = false;
    }
    entry->chain_pass = owners->pass;
    inherit_chain(entry, earlier);
    return true;
}

/* NULL if the lookup of this pass found that the waiter has the lock by now, or runs the task itself. */
static struct lock_chain *chain_for(const struct lock_owners *owners, const struct contended_lock *entry,
                                    const struct jvm_thread *waiter)
{
    if (!entry->chain)
        return NULL;
    const struct lock_info *first = entry->chain->hops[0];
    bool is_over = entry->lookup_pass == owners->pass && lock_info_has_thread(first) &&
                   first->labels.total == 0 && jvm_same_thread(&first->owner, waiter);
    return is_over ? NULL : entry->chain;
}

/* A lock or a connection pool keeps its chain until its next turn. A pool often has no waiter for a moment.
 * Until its first turn after that, a waiter gets the chain that was last followed from its place. */
static struct lock_chain *find_for_lock(struct lock_owners *owners, const struct jvm_thread *waiter,
                                        struct wait_place place, const struct jvm_lock *lock,
                                        struct lock_chain *earlier)
{
    struct contended_lock *entry = enter_lock(owners, lock);
    if (!entry)
        return NULL;
    if (begin_chain(owners, entry, earlier)) {
        if (takes_turn(owners, lock->address))
            follow_chain(owners, entry);
        else if (!entry->chain)
            name_lock(owners, entry);
    }
    struct lock_chain *chain = chain_for(owners, entry, waiter);
    if (lock->kind != JVM_LOCK_CONNECTIONS)
        return chain;
    if (entry->was_followed)
        latest_chains_set(&owners->latest, place, chain);
    else if (latest_chains_has(&owners->latest, place))
        chain = latest_chains_get(&owners->latest, place);
    return chain;
}

/* Each request has a future of its own, and a quick one is over before its turn. If only the futures that had
 * a turn got a chain, the slow ones would get too large a share. So here each waiter draws a turn, and one
 * without gets the chain that was last followed from its stack in its pool. Each look then stands for equally
 * many ticks. Likewise, a skipped search gets the chain that the last search from there has found. */
static struct lock_chain *find_for_result(struct lock_owners *owners, const struct jvm_thread *waiter,
                                          struct wait_place place, const struct jvm_lock *lock,
                                          struct lock_chain *earlier)
{
    if (!takes_turn(owners, hash_word(waiter->id, (uint64_t)waiter->virtual.serial)))
        return latest_chains_get(&owners->latest, place);
    struct contended_lock *entry = enter_lock(owners, lock);
    if (!entry)
        return NULL;
    if (begin_chain(owners, entry, earlier))
        follow_chain(owners, entry);
    else
        charge(owners, 0); /* keeps the mean cost that of a turn */
    struct lock_chain *chain = chain_for(owners, entry, waiter);
    if (search_was_skipped(entry) && latest_chains_has(&owners->searched, place))
        chain = latest_chains_get(&owners->searched, place);
    else if (entry->chain_is_cut)
        return latest_chains_has(&owners->latest, place) ? latest_chains_get(&owners->latest, place) : chain;
    else if (was_searched_for(entry))
        latest_chains_set(&owners->searched, place, chain);
    latest_chains_set(&owners->latest, place, chain);
    return chain;
}

struct lock_chain *lock_owners_find(struct lock_owners *owners, const struct jvm_thread *waiter,
                                    uint32_t pool, uint32_t stack, const struct jvm_lock *lock,
                                    struct lock_chain *earlier)
{
    struct wait_place place = {.pool = pool, .stack = stack};
    if (lock->kind == JVM_LOCK_TASK || lock->kind == JVM_LOCK_THREAD)
        return find_for_result(owners, waiter, place, lock, earlier);
    return find_for_lock(owners, waiter, place, lock, earlier);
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
    forget_places(owners);
    for (struct contended_lock *entry = owners->locks; entry; entry = entry->hh.next) {
        compaction_remap_text(compaction, &entry->state.type);
        lock_info_remap(entry->state.info, compaction);
        lock_chain_remap(entry->chain, compaction);
    }
}
