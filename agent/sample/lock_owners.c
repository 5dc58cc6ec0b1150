#include "agent/sample/lock_owners.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/memory/oom.h"
#include "base/memory/uthash_config.h"

#define UNKNOWN_NAME "[unknown]"

enum {
    ATTEMPTS = 3,
    /* Looking takes a twentieth of a core at most. Past that, a lock keeps its owner's last stack. */
    TIME_PART = 20,
    MAX_SIGNALS = 16, /* in a pass, and one for each owner */
};

#define MAX_CREDIT_NS (20 * NS_PER_MS)

/* A lock that was waited for in this pass or the one before. */
struct contest {
    struct jvm_lock lock;
    uint64_t pass; /* in which it was last looked at */
    char *type;
    struct jvm_thread owner;
    struct hold *hold;
    struct mailbox *mailbox; /* for the stack of the hold's owner */
    UT_hash_handle hh;       /* by lock.address */
};

struct holds {
    struct stack_table *stacks;
    struct thread_set *threads;
    struct contest *contests;
    uint64_t pass;
    int64_t pass_ns;
    int64_t credit_ns;
    uintptr_t signalled[MAX_SIGNALS];
    size_t signals;
    struct holds_counts counts;
    struct jvm_stack stack;
    struct jvm_proof proof;
};

struct holds *holds_new(struct stack_table *stacks, struct thread_set *threads)
{
    struct holds *holds = malloc(sizeof *holds);
    if (!holds)
        return NULL;
    *holds = (struct holds){.stacks = stacks, .threads = threads};
    if (stack_table_new_buffers(stacks, &holds->stack, &holds->proof))
        return holds;
    holds_free(holds);
    return NULL;
}

static void drop(struct holds *holds, struct contest *contest)
{
    HASH_DEL(holds->contests, contest); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
    mailbox_release(contest->mailbox);
    hold_release(contest->hold);
    free(contest->type);
    free(contest);
}

void holds_free(struct holds *holds)
{
    if (!holds)
        return;
    while (holds->contests)
        drop(holds, holds->contests);
    free(holds->stack.frames);
    free(holds->proof.words);
    free(holds);
}

/* STACK_ROOT if there is none. */
static uint32_t id_of(struct holds *holds, enum jvm_outcome outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    return stack_table_id(holds->stacks, outcome, stack, &ids) == JVM_STACK ? ids.whole : STACK_ROOT;
}

bool holds_collect(struct holds *holds)
{
    bool awaited = false;
    for (struct contest *contest = holds->contests; contest; contest = contest->hh.next) {
        const struct answer *answer = contest->mailbox ? mailbox_answer(contest->mailbox) : NULL;
        if (answer && answer->held_lock)
            contest->hold->labels.owner_stack = id_of(holds, answer->outcome, &answer->stack);
        if (answer || (contest->mailbox && mailbox_is_lost(contest->mailbox))) {
            mailbox_release(contest->mailbox);
            contest->mailbox = NULL;
        }
        awaited = awaited || contest->mailbox;
    }
    return awaited;
}

void holds_begin_pass(struct holds *holds, int64_t now_ns)
{
    for (struct contest *contest = holds->contests, *next; contest; contest = next) {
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
static enum jvm_search read_owner(struct holds *holds, struct contest *contest, struct profile_lock *labels,
                                  bool *runs)
{
    for (int i = 0; i < ATTEMPTS; i++) {
        struct jvm_thread found = {0};
        enum jvm_search search = jvm_lock_owner(&contest->lock, &found);
        if (search != JVM_FOUND)
            return search;
        if (found.virtual.serial || !jvm_same_thread(&found, &contest->owner))
            contest->owner = found;
        enum jvm_outcome outcome = jvm_walk_other(&contest->owner, NULL, &holds->stack, &holds->proof);
        if (outcome == JVM_IN_GC)
            return JVM_HIDDEN;
        if (outcome == JVM_ENDED && jvm_lock_is_held_by(&contest->lock, &found))
            return JVM_LOST;
        if (!jvm_lock_is_held_by(&contest->lock, &found) || outcome == JVM_CARRYING ||
            (outcome == JVM_MOVED && i + 1 < ATTEMPTS))
            continue;
        *runs = outcome == JVM_RUNNING || outcome == JVM_MOVED;
        labels->owner_stack = *runs ? STACK_ROOT : id_of(holds, outcome, &holds->stack);
        labels->owner_state = scene_of(&found, STACK_ROOT, *runs ? JVM_BUSY : holds->stack.activity,
                                       stack_table_traits(holds->stacks, labels->owner_stack))
                                  .state;
        return JVM_FOUND;
    }
    return JVM_NONE;
}

/* Takes over mailbox. */
static void replace_hold(struct contest *contest, const struct profile_lock *labels, struct mailbox *mailbox)
{
    mailbox_release(contest->mailbox);
    if (mailbox || !hold_says(contest->hold, labels)) {
        hold_release(contest->hold);
        contest->hold = hold_new(labels);
    }
    contest->mailbox = contest->hold ? mailbox : NULL;
    if (!contest->hold) {
        mailbox_release(mailbox);
        return;
    }
    contest->hold->address = contest->lock.address;
    contest->hold->owner = contest->owner;
}

static struct mailbox *ask_owner(struct holds *holds, const struct contest *contest)
{
    for (size_t i = 0; i < holds->signals; i++)
        if (holds->signalled[i] == contest->owner.id)
            return NULL;
    if (holds->signals == MAX_SIGNALS || !contest->owner.id || !mailboxes_check_signal())
        return NULL;
    holds->signalled[holds->signals++] = contest->owner.id;
    return mailbox_ask(&contest->owner, &holds->stack, &contest->lock);
}

/* JVM_HIDDEN if the name is in the heap, and the collector has got in the way since the walk. */
static enum jvm_search name_owner(struct holds *holds, struct contest *contest, struct profile_lock labels,
                                  bool runs)
{
    filter_bits matches = 0;
    bool is_virtual = contest->owner.virtual.serial != 0;
    char *name = is_virtual ? jvm_virtual_name(&contest->owner)
                            : thread_set_name_of(holds->threads, contest->owner.id, &matches);
    if (is_virtual && !name)
        return JVM_HIDDEN;
    if (is_virtual)
        matches = thread_set_judge(holds->threads, name);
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

static void learn_type(struct contest *contest)
{
    char *type = jvm_lock_type(&contest->lock);
    free(type ? contest->type : NULL);
    contest->type = type ? type : contest->type;
}

static void look(struct holds *holds, struct contest *contest)
{
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    learn_type(contest);
    struct profile_lock labels = {.type = contest->type ? contest->type : UNKNOWN_NAME};
    struct profile_lock with_owner = labels;
    bool runs = false;
    enum jvm_search search = read_owner(holds, contest, &with_owner, &runs);
    if (search == JVM_FOUND)
        search = name_owner(holds, contest, with_owner, runs);
    if (search == JVM_LOST)
        labels.owner_pool = "[a thread that has ended]";
    if (search != JVM_FOUND && (search != JVM_HIDDEN || !contest->hold))
        replace_hold(contest, &labels, NULL);
    holds->credit_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

/* Locks whose owner is not known have the first claim on the time. */
static void update(struct holds *holds, struct contest *contest)
{
    const struct hold *hold = contest->hold;
    bool same_owner = hold && hold->labels.owner_thread && jvm_lock_is_held_by(&contest->lock, &hold->owner);
    if (same_owner && contest->mailbox)
        return; /* an owner that has yet to answer has not moved */
    holds->counts.looks++;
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

static struct contest *find_or_add(struct holds *holds, uintptr_t address)
{
    struct contest *contest = NULL;
    HASH_FIND(hh, holds->contests, &address, sizeof address, contest);
    if (contest || !(contest = shortage_watch(calloc(1, sizeof *contest))))
        return contest;
    contest->lock.address = address;
    HASH_ADD(hh, holds->contests, lock.address, sizeof address, contest);
    if (contest->hh.tbl)
        return contest;
    free(contest);
    return NULL;
}

struct hold *holds_look(struct holds *holds, const struct jvm_thread *waiter, struct scene scene,
                        struct hold *earlier)
{
    struct jvm_lock lock;
    enum jvm_search search = jvm_lock_awaited(waiter, scene.contends == CONTENDS_FOR_MONITOR, &lock);
    struct contest *contest = search == JVM_FOUND ? find_or_add(holds, lock.address) : NULL;
    if (!contest)
        return search == JVM_HIDDEN ? earlier : NULL;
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

void holds_add_counts(const struct holds *holds, struct holds_counts *counts)
{
    counts->looks += holds ? holds->counts.looks : 0;
    counts->skipped += holds ? holds->counts.skipped : 0;
}

void holds_move(struct holds *holds, struct stack_move *move)
{
    for (struct contest *contest = holds ? holds->contests : NULL; contest; contest = contest->hh.next)
        hold_move(contest->hold, move);
}
