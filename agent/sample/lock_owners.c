#include "agent/sample/lock_owners.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/memory/uthash_config.h"
#include "base/oom.h"

#define UNKNOWN_NAME "[unknown]"

enum {
    ATTEMPTS = 3,
    /* Looking takes a twentieth of a core at most. Past that, a lock keeps its owner's last stack. */
    TIME_PART = 20,
    MAX_SIGNALS = 16, /* in a pass, and one for each owner */
};

#define MAX_CREDIT_NS (20 * NS_PER_MS)

/* A lock that was waited for in this pass or the one before. */
struct contended_lock {
    struct jvm_lock lock;
    uint64_t pass; /* in which it was last looked at */
    char *type;
    struct jvm_thread owner;
    struct lock_info *hold;
    struct signal_slot *slot; /* for the stack of the hold's owner */
    UT_hash_handle hh;        /* by lock.address */
};

struct lock_owners {
    struct stack_table *stacks;
    struct thread_set *threads;
    struct contended_lock *contests;
    uint64_t pass;
    int64_t pass_ns;
    int64_t credit_ns;
    uintptr_t signalled[MAX_SIGNALS];
    size_t signals;
    struct lock_owner_stats counts;
    struct jvm_stack stack;
    struct jvm_fingerprint fingerprint;
};

struct lock_owners *lock_owners_new(struct stack_table *stacks, struct thread_set *threads)
{
    struct lock_owners *holds = malloc(sizeof *holds);
    if (!holds)
        return NULL;
    *holds = (struct lock_owners){.stacks = stacks, .threads = threads};
    if (stack_table_new_buffers(stacks, &holds->stack, &holds->fingerprint))
        return holds;
    lock_owners_free(holds);
    return NULL;
}

static void drop(struct lock_owners *holds, struct contended_lock *contest)
{
    HASH_DEL(holds->contests, contest); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
    signal_slot_release(contest->slot);
    hold_release(contest->hold);
    free(contest->type);
    free(contest);
}

void lock_owners_free(struct lock_owners *holds)
{
    if (!holds)
        return;
    while (holds->contests)
        drop(holds, holds->contests);
    free(holds->stack.frames);
    free(holds->fingerprint.words);
    free(holds);
}

/* STACK_ROOT if there is none. */
static uint32_t id_of(struct lock_owners *holds, enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    return stack_table_id(holds->stacks, outcome, stack, &ids) == JVM_STACK ? ids.whole : STACK_ROOT;
}

bool lock_owners_collect(struct lock_owners *holds)
{
    bool awaited = false;
    for (struct contended_lock *contest = holds->contests; contest; contest = contest->hh.next) {
        const struct signal_result *answer = contest->slot ? signal_slot_result(contest->slot) : NULL;
        if (answer && answer->held_lock)
            contest->hold->labels.owner_stack = id_of(holds, answer->outcome, &answer->stack);
        if (answer || (contest->slot && signal_slot_is_lost(contest->slot))) {
            signal_slot_release(contest->slot);
            contest->slot = NULL;
        }
        awaited = awaited || contest->slot;
    }
    return awaited;
}

void lock_owners_begin_pass(struct lock_owners *holds, int64_t now_ns)
{
    for (struct contended_lock *contest = holds->contests, *next; contest; contest = next) {
        next = contest->hh.next;
        if (contest->pass != holds->pass)
            drop(holds, contest);
    }
    holds->pass++;
    holds->signals = 0;
    holds->credit_ns += (now_ns - holds->pass_ns) / TIME_PART;
    holds->credit_ns = holds->credit_ns < MAX_CREDIT_NS ? holds->credit_ns : MAX_CREDIT_NS;
    holds->pass_ns = now_ns;
}

/* Walks the owner, and then checks that it still is the owner. *runs if only the owner could do the walk. */
static enum jvm_lookup_result read_owner(struct lock_owners *holds, struct contended_lock *contest,
                                         struct profile_lock *labels, bool *runs)
{
    for (int i = 0; i < ATTEMPTS; i++) {
        struct jvm_thread found = {0};
        enum jvm_lookup_result search = jvm_lock_owner(&contest->lock, &found);
        if (search != JVM_FOUND)
            return search;
        if (found.virtual.serial || !jvm_same_thread(&found, &contest->owner))
            contest->owner = found;
        enum jvm_walk_result outcome =
            jvm_walk_remote(&contest->owner, NULL, &holds->stack, &holds->fingerprint);
        if (outcome == JVM_IN_GC)
            return JVM_GC_ACTIVE;
        if (outcome == JVM_ENDED && jvm_lock_is_held_by(&contest->lock, &found))
            return JVM_OWNER_DEAD;
        if (!jvm_lock_is_held_by(&contest->lock, &found) || outcome == JVM_CARRYING ||
            (outcome == JVM_MOVED && i + 1 < ATTEMPTS))
            continue;
        *runs = outcome == JVM_RUNNING || outcome == JVM_MOVED;
        labels->owner_stack = *runs ? STACK_ROOT : id_of(holds, outcome, &holds->stack);
        labels->owner_state =
            thread_snapshot_of(&found, STACK_ROOT, *runs ? JVM_RUNNABLE : holds->stack.activity,
                               stack_table_traits(holds->stacks, labels->owner_stack))
                .state;
        return JVM_FOUND;
    }
    return JVM_NONE;
}

/* Takes over mailbox. */
static void replace_hold(struct contended_lock *contest, const struct profile_lock *labels,
                         struct signal_slot *slot)
{
    signal_slot_release(contest->slot);
    if (slot || !hold_says(contest->hold, labels)) {
        hold_release(contest->hold);
        contest->hold = hold_new(labels);
    }
    contest->slot = contest->hold ? slot : NULL;
    if (!contest->hold) {
        signal_slot_release(slot);
        return;
    }
    contest->hold->address = contest->lock.address;
    contest->hold->owner = contest->owner;
}

static struct signal_slot *ask_owner(struct lock_owners *holds, const struct contended_lock *contest)
{
    for (size_t i = 0; i < holds->signals; i++)
        if (holds->signalled[i] == contest->owner.id)
            return NULL;
    if (holds->signals == MAX_SIGNALS || !contest->owner.id || !signal_slots_check_signal())
        return NULL;
    holds->signalled[holds->signals++] = contest->owner.id;
    return signal_request(&contest->owner, &holds->stack, &contest->lock);
}

/* JVM_GC_ACTIVE if the name is in the heap, and the collector has got in the way since the walk. */
static enum jvm_lookup_result name_owner(struct lock_owners *holds, struct contended_lock *contest,
                                         struct profile_lock labels, bool runs)
{
    filter_bits matches = 0;
    bool is_virtual = contest->owner.virtual.serial != 0;
    char *name = is_virtual ? jvm_virtual_name(&contest->owner)
                            : thread_set_name_of(holds->threads, contest->owner.id, &matches);
    if (is_virtual && !name)
        return JVM_GC_ACTIVE;
    if (is_virtual)
        matches = thread_set_match(holds->threads, name);
    char *pool = name ? thread_set_pool_of(holds->threads, name) : NULL;
    labels.owner_thread = name ? name : UNKNOWN_NAME;
    labels.owner_pool = pool ? pool : UNKNOWN_NAME;
    replace_hold(contest, &labels, runs && matches ? ask_owner(holds, contest) : NULL);
    if (contest->hold)
        contest->hold->owner_matches = matches;
    free(name);
    free(pool);
    return JVM_FOUND;
}

static void learn_type(struct contended_lock *contest)
{
    char *type = jvm_lock_type(&contest->lock);
    free(type ? contest->type : NULL);
    contest->type = type ? type : contest->type;
}

static void look(struct lock_owners *holds, struct contended_lock *contest)
{
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    learn_type(contest);
    struct profile_lock labels = {.type = contest->type ? contest->type : UNKNOWN_NAME};
    struct profile_lock with_owner = labels;
    bool runs = false;
    enum jvm_lookup_result search = read_owner(holds, contest, &with_owner, &runs);
    if (search == JVM_FOUND)
        search = name_owner(holds, contest, with_owner, runs);
    if (search == JVM_OWNER_DEAD)
        labels.owner_pool = "[a thread that has ended]";
    if (search != JVM_FOUND && (search != JVM_GC_ACTIVE || !contest->hold))
        replace_hold(contest, &labels, NULL);
    holds->credit_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

/* Locks whose owner is not known have the first claim on the time. */
static void update(struct lock_owners *holds, struct contended_lock *contest)
{
    const struct lock_info *hold = contest->hold;
    bool same_owner = hold && hold->labels.owner_thread && jvm_lock_is_held_by(&contest->lock, &hold->owner);
    if (same_owner && contest->slot)
        return; /* an owner that has yet to answer has not moved */
    holds->counts.lookups++;
    if (holds->credit_ns > (same_owner ? MAX_CREDIT_NS / 2 : 0)) {
        look(holds, contest);
        return;
    }
    holds->counts.skipped++;
    if (!contest->type && !same_owner)
        learn_type(contest);
    if (!same_owner)
        replace_hold(contest, &(struct profile_lock){.type = contest->type ? contest->type : UNKNOWN_NAME},
                     NULL);
}

static struct contended_lock *find_or_add(struct lock_owners *holds, uintptr_t address)
{
    struct contended_lock *contest = NULL;
    HASH_FIND(hh, holds->contests, &address, sizeof address, contest);
    if (contest || !(contest = oom_check(calloc(1, sizeof *contest))))
        return contest;
    contest->lock.address = address;
    HASH_ADD(hh, holds->contests, lock.address, sizeof address, contest);
    if (contest->hh.tbl)
        return contest;
    free(contest);
    return NULL;
}

struct lock_info *lock_owners_look(struct lock_owners *holds, const struct jvm_thread *waiter,
                                   struct thread_snapshot scene, struct lock_info *earlier)
{
    struct jvm_lock lock;
    enum jvm_lookup_result search = jvm_lock_awaited(waiter, scene.contends == CONTENDS_FOR_MONITOR, &lock);
    struct contended_lock *contest = search == JVM_FOUND ? find_or_add(holds, lock.address) : NULL;
    if (!contest)
        return search == JVM_GC_ACTIVE ? earlier : NULL;
    if (contest->pass != holds->pass) {
        contest->pass = holds->pass;
        contest->lock = lock;
        /* The lock was not looked at in the last pass, or has moved, which a monitor never does. */
        if (!contest->hold && earlier && (!lock.is_monitor || earlier->address == lock.address))
            contest->hold = hold_retain(earlier);
        update(holds, contest);
    }
    /* It has just been given the lock. */
    return contest->hold && contest->hold->labels.owner_thread &&
                   jvm_same_thread(&contest->hold->owner, waiter)
               ? NULL
               : contest->hold;
}

void lock_owners_add_counts(const struct lock_owners *holds, struct lock_owner_stats *counts)
{
    counts->lookups += holds ? holds->counts.lookups : 0;
    counts->skipped += holds ? holds->counts.skipped : 0;
}

void lock_owners_move(struct lock_owners *holds, struct stack_compaction *move)
{
    for (struct contended_lock *contest = holds ? holds->contests : NULL; contest; contest = contest->hh.next)
        hold_move(contest->hold, move);
}
