#include "agent/sample/lock_owners.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "agent/sample/state_and_idle.h"
#include "agent/sample/taker_names.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/memory/uthash_config.h"
#include "base/oom.h"

#define UNKNOWN_NAME "[unknown]"
#define ENDED_OWNER "[a thread that has ended]"

enum {
    LOOKUP_ATTEMPTS = 3,
    MAX_SIGNALS = 16, /* in a pass; an owner of several locks gets only one */
};

/* A lock that some thread waited for in this pass or the one before. */
struct contended_lock {
    struct jvm_lock lock;
    uint64_t pass; /* the latest in which a thread waited for it */
    uint32_t type; /* its class; NO_TEXT until that has been read */
    struct jvm_thread owner;
    struct lock_info *info;
    struct signal_slot *slot; /* for the stack of info's owner */
    UT_hash_handle hh;        /* by lock.address */
};

struct lock_owners {
    struct stack_table *stacks;
    struct label_texts *texts;
    struct thread_set *threads;
    struct peers *peers;
    struct contended_lock *locks;
    struct taker_names takers;
    uint64_t pass;
    struct cpu_budget budget;         /* once it is used up, a lock keeps its owner's last stack */
    uintptr_t signalled[MAX_SIGNALS]; /* the ids of the owners that this pass has signalled */
    size_t signalled_count;
    struct lock_owner_stats stats;
    struct jvm_stack stack; /* with fingerprint, the buffers for a walk */
    struct jvm_fingerprint fingerprint;
};

struct lock_owners *lock_owners_new(struct stack_table *stacks, struct label_texts *texts,
                                    struct thread_set *threads, struct peers *peers)
{
    struct lock_owners *owners = malloc(sizeof *owners);
    if (!owners)
        return NULL;
    *owners = (struct lock_owners){
        .stacks = stacks,
        .texts = texts,
        .threads = threads,
        .peers = peers,
        .takers = taker_names_empty(stacks, texts),
        .budget = {.percent = 5, .burst_ns = 20 * NS_PER_MS},
    };
    if (!stack_table_new_buffers(stacks, &owners->stack, &owners->fingerprint)) {
        lock_owners_free(owners);
        return NULL;
    }
    return owners;
}

static void remove_lock(struct lock_owners *owners, struct contended_lock *entry)
{
    HASH_DEL(owners->locks, entry); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
    signal_slot_release(entry->slot);
    lock_info_release(entry->info);
    free(entry);
}

void lock_owners_free(struct lock_owners *owners)
{
    if (!owners)
        return;
    while (owners->locks)
        remove_lock(owners, owners->locks);
    taker_names_clear(&owners->takers);
    free(owners->stack.frames);
    free(owners->fingerprint.words);
    free(owners);
}

/* Sets the owner's stack, and the method that took the lock. Leaves them absent if the walk gave no frames.
 */
static void label_owner_stack(struct lock_owners *owners, struct lock_labels *labels,
                              enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    if (stack_table_intern(owners->stacks, outcome, stack, &ids) != JVM_STACK)
        return;
    labels->owner_stack = ids.whole;
    labels->taken_in = taker_names_find(&owners->takers, stack);
}

bool lock_owners_collect(struct lock_owners *owners)
{
    bool any_pending = false;
    for (struct contended_lock *entry = owners->locks; entry; entry = entry->hh.next) {
        if (!entry->slot)
            continue;
        const struct signal_result *result = signal_slot_result(entry->slot);
        if (!result && !signal_slot_is_lost(entry->slot)) {
            any_pending = true;
            continue;
        }
        if (result && result->held_lock)
            label_owner_stack(owners, &entry->info->labels, result->outcome, &result->stack);
        signal_slot_release(entry->slot);
        entry->slot = NULL;
    }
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
    owners->signalled_count = 0;
    cpu_budget_refill(&owners->budget, now_ns);
}

/* The peer of the owner that has just been walked, or NO_TEXT. */
static uint32_t owner_peer(struct lock_owners *owners, const struct jvm_thread *owner)
{
    struct jvm_peer peer;
    struct thread_snapshot snapshot = {0};
    enum jvm_peer_result result = jvm_peer_of_walk(owner, &owners->stack, &owners->fingerprint, &peer);
    peers_add_result(owners->peers, owners->texts, result, &peer, &snapshot);
    return snapshot.peer;
}

/* Finds and walks the owner, and then checks that it still owns the lock. Sets the owner's state and stack in
 * *labels. Sets *is_running instead of the stack if only a signal can get that. */
static enum jvm_lookup_result walk_owner(struct lock_owners *owners, struct contended_lock *entry,
                                         struct lock_labels *labels, bool *is_running)
{
    owners->stack.monitor = entry->lock.is_monitor ? entry->lock.address : 0;
    for (int attempt = 1; attempt <= LOOKUP_ATTEMPTS; attempt++) {
        struct jvm_thread found = {0};
        enum jvm_lookup_result lookup = jvm_lock_owner(&entry->lock, &found);
        if (lookup != JVM_FOUND)
            return lookup;
        /* For the same platform thread, keep what earlier walks have noted in entry->owner. */
        if (found.virtual.serial || !jvm_same_thread(&found, &entry->owner))
            entry->owner = found;
        enum jvm_walk_result outcome =
            jvm_walk_remote(&entry->owner, NULL, &owners->stack, &owners->fingerprint);
        if (outcome == JVM_IN_GC)
            return JVM_GC_ACTIVE;
        if (outcome == JVM_ENDED && jvm_lock_is_held_by(&entry->lock, &found))
            return JVM_OWNER_DEAD;
        if (!jvm_lock_is_held_by(&entry->lock, &found) || outcome == JVM_CARRYING)
            continue;
        if (outcome == JVM_MOVED && attempt < LOOKUP_ATTEMPTS)
            continue;
        *is_running = outcome == JVM_RUNNING || outcome == JVM_MOVED;
        enum jvm_activity activity = *is_running ? JVM_RUNNABLE : owners->stack.activity;
        if (outcome == JVM_STACK && jvm_waits_for_io(&owners->stack))
            labels->owner_peer = owner_peer(owners, &entry->owner);
        if (!*is_running)
            label_owner_stack(owners, labels, outcome, &owners->stack);
        unsigned flags = stack_table_flags(owners->stacks, labels->owner_stack);
        labels->owner_state = classify_thread(&found, STACK_ROOT, activity, flags).state;
        return JVM_FOUND;
    }
    return JVM_NONE;
}

/* Gives the entry a lock_info with these labels. Takes ownership of slot, which may be NULL. With a slot the
 * lock_info is always new, because the signal's result will be written into it. */
static void set_info(struct contended_lock *entry, const struct lock_labels *labels, struct signal_slot *slot)
{
    signal_slot_release(entry->slot);
    entry->slot = NULL;
    if (slot || !lock_info_has_labels(entry->info, labels)) {
        lock_info_release(entry->info);
        entry->info = lock_info_new(labels);
    }
    if (!entry->info) {
        signal_slot_release(slot);
        return;
    }
    entry->slot = slot;
    entry->info->address = entry->lock.address;
    entry->info->owner = entry->owner;
}

/* NULL if no signal was sent. */
static struct signal_slot *signal_owner(struct lock_owners *owners, const struct contended_lock *entry)
{
    for (size_t i = 0; i < owners->signalled_count; i++)
        if (owners->signalled[i] == entry->owner.id)
            return NULL;
    if (owners->signalled_count == MAX_SIGNALS || !entry->owner.id)
        return NULL;
    if (!signal_slots_check_signal())
        return NULL;
    owners->signalled[owners->signalled_count++] = entry->owner.id;
    return signal_request(&entry->owner, &owners->stack, &entry->lock);
}

/* Adds the owner's name and pool to labels, signals the owner if needed, and updates entry->info. Returns
 * JVM_GC_ACTIVE if the owner is a virtual thread and a GC since the walk keeps us from reading its name. */
static enum jvm_lookup_result record_owner(struct lock_owners *owners, struct contended_lock *entry,
                                           struct lock_labels labels, bool is_running)
{
    filter_bits matches = 0;
    char *name;
    if (entry->owner.virtual.serial) {
        name = jvm_virtual_name(&entry->owner);
        if (!name)
            return JVM_GC_ACTIVE;
        matches = thread_set_match(owners->threads, name);
    } else {
        name = thread_set_name_of(owners->threads, entry->owner.id, &matches);
    }
    char *pool = name ? thread_set_pool_of(owners->threads, name) : NULL;
    labels.owner_thread = label_texts_intern(owners->texts, name ? name : UNKNOWN_NAME);
    labels.owner_pool = label_texts_intern(owners->texts, pool ? pool : UNKNOWN_NAME);
    free(name);
    free(pool);

    struct signal_slot *slot = is_running && matches ? signal_owner(owners, entry) : NULL;
    set_info(entry, &labels, slot);
    if (entry->info)
        entry->info->owner_matches = matches;
    return JVM_FOUND;
}

/* Keeps the earlier type if the lock's class cannot be read now. */
static void read_type(struct lock_owners *owners, struct contended_lock *entry)
{
    char *type = jvm_lock_type(&entry->lock);
    if (type)
        entry->type = label_texts_intern(owners->texts, type);
    free(type);
}

static struct lock_labels labels_without_owner(struct lock_owners *owners, const struct contended_lock *entry)
{
    if (entry->type == NO_TEXT)
        return (struct lock_labels){.type = label_texts_intern(owners->texts, UNKNOWN_NAME)};
    return (struct lock_labels){.type = entry->type};
}

static void look_up_owner(struct lock_owners *owners, struct contended_lock *entry)
{
    read_type(owners, entry);
    struct lock_labels labels = labels_without_owner(owners, entry);
    bool is_running = false;
    enum jvm_lookup_result lookup = walk_owner(owners, entry, &labels, &is_running);
    if (lookup == JVM_FOUND)
        lookup = record_owner(owners, entry, labels, is_running);
    if (lookup == JVM_FOUND)
        return;
    if (lookup == JVM_GC_ACTIVE && entry->info)
        return; /* keep the earlier owner */
    labels = labels_without_owner(owners, entry);
    if (lookup == JVM_OWNER_DEAD)
        labels.owner_pool = label_texts_intern(owners->texts, ENDED_OWNER);
    set_info(entry, &labels, NULL);
}

static bool has_owner(const struct lock_info *info)
{
    return info && info->labels.owner_thread != NO_TEXT;
}

/* Brings entry->info up to date, as far as the CPU budget allows. */
static void update_lock(struct lock_owners *owners, struct contended_lock *entry)
{
    bool same_owner = has_owner(entry->info) && jvm_lock_is_held_by(&entry->lock, &entry->info->owner);
    if (same_owner && entry->slot)
        return; /* an owner that has yet to handle our signal has not moved */
    owners->stats.lookups++;
    /* Half of the budget is reserved for locks whose owner we do not know. */
    int64_t reserved_ns = same_owner ? owners->budget.burst_ns / 2 : 0;
    if (cpu_budget_left_ns(&owners->budget) > reserved_ns) {
        int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        look_up_owner(owners, entry);
        cpu_budget_spend(&owners->budget, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
        return;
    }
    owners->stats.skipped++;
    if (same_owner)
        return;
    if (entry->type == NO_TEXT)
        read_type(owners, entry);
    struct lock_labels labels = labels_without_owner(owners, entry);
    set_info(entry, &labels, NULL);
}

/* NULL if memory is short. */
static struct contended_lock *find_or_add_lock(struct lock_owners *owners, uintptr_t address)
{
    struct contended_lock *entry = NULL;
    HASH_FIND(hh, owners->locks, &address, sizeof address, entry);
    if (entry)
        return entry;
    entry = oom_check(calloc(1, sizeof *entry));
    if (!entry)
        return NULL;
    entry->lock.address = address;
    HASH_ADD(hh, owners->locks, lock.address, sizeof address, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return NULL;
    }
    return entry;
}

struct lock_info *lock_owners_find(struct lock_owners *owners, const struct jvm_thread *waiter,
                                   struct thread_snapshot snapshot, struct lock_info *earlier)
{
    struct jvm_lock lock;
    enum jvm_lookup_result lookup =
        jvm_lock_awaited(waiter, snapshot.contention == CONTENTION_MONITOR, &lock);
    if (lookup == JVM_GC_ACTIVE)
        return earlier;
    if (lookup != JVM_FOUND)
        return NULL;
    struct contended_lock *entry = find_or_add_lock(owners, lock.address);
    if (!entry)
        return NULL;
    if (entry->pass != owners->pass) {
        entry->pass = owners->pass;
        entry->lock = lock;
        /* An entry is new if the last pass did not see the lock, or if the GC has moved the lock. The
         * waiter's earlier result still applies then. But a monitor never moves, so one at a new address is
         * another lock. */
        if (!entry->info && earlier && (!lock.is_monitor || earlier->address == lock.address))
            entry->info = lock_info_retain(earlier);
        update_lock(owners, entry);
    }
    if (has_owner(entry->info) && jvm_same_thread(&entry->info->owner, waiter))
        return NULL; /* the waiter has just got the lock */
    return entry->info;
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
    taker_names_clear(&owners->takers);
    for (struct contended_lock *entry = owners->locks; entry; entry = entry->hh.next) {
        compaction_remap_text(compaction, &entry->type);
        lock_info_remap(entry->info, compaction);
    }
}
