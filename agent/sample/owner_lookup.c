#include "agent/sample/owner_lookup.h"

#include <stdlib.h>

#include "agent/sample/signal_slot.h"
#include "agent/sample/state_and_idle.h"

#define UNKNOWN_NAME "[unknown]"
#define ENDED_OWNER "[a thread that has ended]"

enum { LOOKUP_ATTEMPTS = 3 };

bool owner_lookup_init(struct owner_lookup *lookup)
{
    return stack_table_new_buffers(lookup->stacks, &lookup->stack, &lookup->fingerprint);
}

void owner_lookup_clear(struct owner_lookup *lookup)
{
    free(lookup->stack.frames);
    free(lookup->fingerprint.words);
}

void lock_state_clear(struct lock_state *state)
{
    signal_slot_release(state->slot);
    lock_info_release(state->info);
}

static enum hop_kind hop_kind_of(const struct jvm_lock *lock)
{
    static const enum hop_kind kinds[] = {
        [JVM_LOCK_EXCLUSIVE] = HOP_LOCK, [JVM_LOCK_TASK] = HOP_TASK,
        [JVM_LOCK_THREAD] = HOP_THREAD,  [JVM_LOCK_CONNECTIONS] = HOP_CONNECTION,
        [JVM_LOCK_READERS] = HOP_READER,
    };
    return kinds[lock->kind];
}

static bool has_several_owners(enum hop_kind kind)
{
    return kind == HOP_CONNECTION || kind == HOP_READER;
}

/* The method that took a monitor, or NO_TEXT. The JVM does not record who took a lock of
 * java.util.concurrent. As a stack of its own, the frame is named only once. */
static uint32_t monitor_taker_name(struct owner_lookup *lookup, const struct jvm_stack *walk)
{
    struct jvm_frame frame = walk->monitor_taker;
    if (!walk->monitor || !frame.code)
        return NO_TEXT;
    struct jvm_stack stack = {.frames = &frame, .capacity = 1, .count = 1};
    struct stack_ids ids = {0};
    if (stack_table_intern(lookup->stacks, JVM_STACK, &stack, &ids) != JVM_STACK ||
        ids.whole == STACK_OVERFLOW)
        return NO_TEXT;
    return label_texts_intern(lookup->texts, call_tree_function(stack_table_tree(lookup->stacks), ids.whole));
}

/* Sets the owner's stack, and the method that took a monitor. Leaves them absent if the walk gave no
 * frames.
 */
static void label_owner_stack(struct owner_lookup *lookup, struct hop_ids *labels,
                              enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    if (stack_table_intern(lookup->stacks, outcome, stack, &ids) != JVM_STACK)
        return;
    labels->stack = ids.whole;
    if (labels->kind == HOP_LOCK)
        labels->texts[HOP_TAKEN_IN] = monitor_taker_name(lookup, stack);
}

bool owner_lookup_collect(struct owner_lookup *lookup, struct lock_state *state)
{
    if (!state->slot)
        return false;
    const struct signal_result *result = signal_slot_result(state->slot);
    if (!result && !signal_slot_is_lost(state->slot))
        return true;
    if (result && result->held_lock)
        label_owner_stack(lookup, &state->info->labels, result->outcome, &result->stack);
    signal_slot_release(state->slot);
    state->slot = NULL;
    return false;
}

/* The peer of the owner that has just been walked, or NO_TEXT. */
static uint32_t owner_peer(struct owner_lookup *lookup, const struct jvm_thread *owner)
{
    struct jvm_peer peer;
    struct thread_snapshot snapshot = {0};
    enum jvm_peer_result result = jvm_peer_of_walk(owner, &lookup->stack, &lookup->fingerprint, &peer);
    peers_add_result(lookup->peers, lookup->texts, result, &peer, &snapshot);
    return snapshot.peer;
}

/* A virtual thread has no fingerprint, so it is walked again. */
static bool is_still_in_stack(struct owner_lookup *lookup, struct jvm_thread *owner, uint32_t stack)
{
    if (!owner->virtual.serial)
        return jvm_fingerprint_unchanged(owner, &lookup->fingerprint);
    enum jvm_walk_result outcome = jvm_walk_remote(owner, NULL, &lookup->stack, &lookup->fingerprint);
    struct stack_ids ids = {0};
    return outcome == JVM_STACK &&
           stack_table_intern(lookup->stacks, outcome, &lookup->stack, &ids) == JVM_STACK &&
           ids.whole == stack;
}

/* Finds the lock that the owner, which has just been walked, waits for. An owner that has moved since then
 * may wait somewhere else than its stack says, so the chain ends there. */
static void find_next_lock(struct owner_lookup *lookup, struct lock_state *state, enum contention contention,
                           uint32_t stack)
{
    state->next = jvm_lock_awaited(&state->owner, jvm_wait_of(contention), &state->next_lock);
    if (state->next == JVM_FOUND && !is_still_in_stack(lookup, &state->owner, stack))
        state->next = JVM_NONE;
}

static bool is_running(enum jvm_walk_result outcome)
{
    return outcome == JVM_RUNNING || outcome == JVM_MOVED;
}

/* Sets the state and the stack of the owner that has just been walked, and finds what it waits for. */
static void label_walk(struct owner_lookup *lookup, struct lock_state *state, enum jvm_walk_result outcome,
                       struct hop_ids *labels)
{
    enum jvm_activity activity = is_running(outcome) ? JVM_RUNNABLE : lookup->stack.activity;
    if (outcome == JVM_STACK && jvm_waits_for_io(&lookup->stack))
        labels->texts[HOP_PEER] = owner_peer(lookup, &state->owner);
    if (!is_running(outcome))
        label_owner_stack(lookup, labels, outcome, &lookup->stack);
    unsigned flags = stack_table_flags(lookup->stacks, labels->stack);
    struct thread_snapshot snapshot = classify_thread(&state->owner, STACK_ROOT, activity, flags);
    labels->state = snapshot.state;
    if (snapshot.contention && outcome == JVM_STACK)
        find_next_lock(lookup, state, snapshot.contention, labels->stack);
}

/* Finds and walks the owner, and then checks that it still owns the lock. */
static enum jvm_lookup_result walk_owner(struct owner_lookup *lookup, struct lock_state *state,
                                         enum jvm_walk_result *outcome)
{
    lookup->stack.monitor = state->lock.is_monitor ? state->lock.address : 0;
    state->lock.pass = &lookup->pass;
    for (int attempt = 1; attempt <= LOOKUP_ATTEMPTS; attempt++) {
        struct jvm_thread found = {0};
        enum jvm_lookup_result result = jvm_lock_owner(&state->lock, &found);
        if (result == JVM_QUEUED)
            state->owner = found;
        if (result == JVM_NONE && attempt > 1 && state->lock.kind == JVM_LOCK_TASK) {
            state->lock.ownership.is_skipped =
                true; /* the task ran at the tick, but was too quick for a walk */
            return JVM_GC_ACTIVE;
        }
        if (result != JVM_FOUND)
            return result;
        /* For the same platform thread, keep what earlier walks have noted in state->owner. */
        if (found.virtual.serial || !jvm_same_thread(&found, &state->owner))
            state->owner = found;
        *outcome = jvm_walk_remote(&state->owner, NULL, &lookup->stack, &lookup->fingerprint);
        if (*outcome == JVM_IN_GC)
            return JVM_GC_ACTIVE;
        if (*outcome == JVM_ENDED && jvm_lock_is_held_by(&state->lock, &found))
            return JVM_OWNER_DEAD;
        if (!jvm_lock_is_held_by(&state->lock, &found) || *outcome == JVM_CARRYING)
            continue;
        if (*outcome != JVM_MOVED || attempt == LOOKUP_ATTEMPTS)
            return JVM_FOUND;
    }
    return JVM_NONE;
}

/* Gives the lock a lock_info with these labels. Takes ownership of slot, which may be NULL. With a slot the
 * lock_info is always new, because the signal's result will be written into it. */
static void set_info(struct lock_state *state, const struct hop_ids *labels, struct signal_slot *slot)
{
    signal_slot_release(state->slot);
    state->slot = NULL;
    if (slot || !lock_info_has_labels(state->info, labels)) {
        lock_info_release(state->info);
        state->info = lock_info_new(labels);
    }
    if (!state->info) {
        signal_slot_release(slot);
        return;
    }
    state->slot = slot;
    state->info->address = state->lock.address;
    state->info->owner = state->owner;
}

/* NULL if no signal was sent. */
static struct signal_slot *signal_owner(struct owner_lookup *lookup, const struct lock_state *state)
{
    for (size_t i = 0; i < lookup->signalled_count; i++)
        if (lookup->signalled[i] == state->owner.id)
            return NULL;
    if (lookup->signalled_count == MAX_OWNER_SIGNALS || !state->owner.id)
        return NULL;
    if (!signal_slots_check_signal())
        return NULL;
    lookup->signalled[lookup->signalled_count++] = state->owner.id;
    return signal_request(&state->owner, &lookup->stack, &state->lock, NULL);
}

/* Adds the owner's name and pool to labels, signals the owner if needed, and updates state->info. Returns
 * JVM_GC_ACTIVE if the owner is a virtual thread and a GC since the walk keeps us from reading its name. */
static enum jvm_lookup_result record_owner(struct owner_lookup *lookup, struct lock_state *state,
                                           struct hop_ids labels, bool needs_signal)
{
    filter_bits matches = 0;
    char *name;
    if (state->owner.virtual.serial) {
        name = jvm_virtual_name(&state->owner);
        if (!name)
            return JVM_GC_ACTIVE;
        matches = thread_set_match(lookup->threads, name);
    } else {
        name = thread_set_name_of(lookup->threads, state->owner.id, state->owner.tid, &matches);
    }
    char *pool = name ? thread_set_pool_of(lookup->threads, name) : NULL;
    labels.texts[HOP_THREAD_NAME] = label_texts_intern(lookup->texts, name ? name : UNKNOWN_NAME);
    labels.texts[HOP_POOL] = label_texts_intern(lookup->texts, pool ? pool : UNKNOWN_NAME);
    labels.is_inferred = state->lock.ownership.is_inferred;
    labels.total = has_several_owners(labels.kind) ? state->lock.ownership.total : 0;
    free(name);
    free(pool);

    struct signal_slot *slot = needs_signal && matches ? signal_owner(lookup, state) : NULL;
    set_info(state, &labels, slot);
    if (state->info)
        state->info->owner_matches = matches;
    return JVM_FOUND;
}

/* Keeps the earlier type if the lock's class cannot be read now. */
static void read_type(struct owner_lookup *lookup, struct lock_state *state)
{
    char *type = jvm_lock_type(&state->lock);
    if (type)
        state->type = label_texts_intern(lookup->texts, type);
    free(type);
}

static struct hop_ids labels_without_owner(struct owner_lookup *lookup, const struct lock_state *state)
{
    struct hop_ids labels = {.kind = hop_kind_of(&state->lock), .texts[HOP_TYPE] = state->type};
    if (state->type == NO_TEXT)
        labels.texts[HOP_TYPE] = label_texts_intern(lookup->texts, UNKNOWN_NAME);
    return labels;
}

static enum jvm_lookup_result find_and_record_owner(struct owner_lookup *lookup, struct lock_state *state)
{
    enum jvm_walk_result outcome = JVM_NO_FRAMES;
    enum jvm_lookup_result result = walk_owner(lookup, state, &outcome);
    if (result != JVM_FOUND && result != JVM_QUEUED)
        return result;
    struct hop_ids labels = labels_without_owner(lookup, state);
    if (result == JVM_QUEUED)
        labels.kind = HOP_QUEUED;
    else
        label_walk(lookup, state, outcome, &labels);
    return record_owner(lookup, state, labels, result == JVM_FOUND && is_running(outcome));
}

/* An owner that has yet to handle our signal has not moved. One of several must be drawn anew all the same,
 * or running owners would get too large a share. */
static bool awaits_signal(const struct lock_state *state)
{
    return state->slot && state->info->labels.total <= 1 &&
           jvm_lock_is_held_by(&state->lock, &state->info->owner);
}

void owner_lookup_update(struct owner_lookup *lookup, struct lock_state *state)
{
    state->next = JVM_NONE;
    if (awaits_signal(state))
        return;
    read_type(lookup, state);
    enum jvm_lookup_result result = find_and_record_owner(lookup, state);
    if (result == JVM_FOUND)
        return;
    state->next = result == JVM_GC_ACTIVE ? JVM_GC_ACTIVE : JVM_NONE;
    if (result == JVM_GC_ACTIVE && state->info)
        return;
    struct hop_ids labels = labels_without_owner(lookup, state);
    /* When a task's thread or a joined thread ends, the wait is over. */
    if (result == JVM_OWNER_DEAD && labels.kind != HOP_TASK && labels.kind != HOP_THREAD)
        labels.texts[HOP_POOL] = label_texts_intern(lookup->texts, ENDED_OWNER);
    set_info(state, &labels, NULL);
}

void owner_lookup_skip(struct owner_lookup *lookup, struct lock_state *state)
{
    read_type(lookup, state);
    struct hop_ids labels = labels_without_owner(lookup, state);
    set_info(state, &labels, NULL);
}
