/* Implements the part of jvmti/jvm/locks.h that finds a lock's owner. */
#include "base/clock.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/owners.h"
#include "jvmti/locks/search_budget.h"
#include "jvmti/locks/vthread_owner.h"

static enum jvm_lookup_result identify_platform_thread(uintptr_t id, struct jvm_thread *owner)
{
    *owner = (struct jvm_thread){.id = id, .tid = id ? java_thread_tid(id) : 0};
    return owner->tid > 0 ? JVM_FOUND : JVM_NONE;
}

static enum jvm_lookup_result owner_of_monitor(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    if (identify_platform_thread(monitor_platform_owner(lock->address), owner) == JVM_FOUND) {
        /* If that thread is a carrier, the real owner is the virtual thread that is mounted on it. */
        if (vthreads_enabled && vthread_mounted_on(owner->id, &owner->virtual) == JVM_GC_ACTIVE)
            return JVM_GC_ACTIVE;
        return JVM_FOUND;
    }
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    if (!vthreads_enabled || !safe_read_word(lock->address + lock_layout.owner))
        return JVM_NONE;
    return vthread_owner_lookup(lock->address, owner);
}

/* Identifies the owner whose Thread object was read for this lock. */
static enum jvm_lookup_result identify_owner(uintptr_t object, const struct jvm_lock *lock,
                                             struct jvm_thread *owner)
{
    uintptr_t id = object > OOP_NEEDS_BARRIER ? safe_read_word(object + heap.thread_in_object) : 0;
    enum jvm_lookup_result result = check_reference(object, lock);
    if (result != JVM_FOUND)
        return result;
    if (id)
        return identify_platform_thread(id, owner);
    /* The owner has no JavaThread, so it is a virtual thread or it has ended. */
    result = vthreads_enabled ? vthread_identify(object, lock->gc_count, owner) : JVM_NONE;
    bool may_be_virtual = !vthreads_enabled && jvm_virtual_in_use();
    return result == JVM_NONE && !may_be_virtual ? JVM_OWNER_DEAD : result;
}

/* For a kind of lock that names its owner in a field. That thread may have ended just now, with its task. */
static enum jvm_lookup_result owner_in_field(struct jvm_lock *lock, const char *field,
                                             struct jvm_thread *owner)
{
    uintptr_t address = object_field_address(lock->address, field, 'L');
    lock->ownership.witnesses[0] = witness_of_reference(address);
    return identify_owner(reference_at(address), lock, owner);
}

typedef enum jvm_lookup_result owner_draw(struct jvm_lock *lock, struct jvm_thread *owner);

/* For a lock with several owners. Whether it has a turn must not depend on whether the draw needs a search.
 * Otherwise draws would succeed until an owner changes, and long holds would get too large a share. */
static enum jvm_lookup_result draw_within_budget(owner_draw *draw, struct jvm_lock *lock,
                                                 struct jvm_thread *owner)
{
    static struct cpu_budget budget = {.percent = 3};
    if (!search_takes_turn(&budget, lock)) {
        lock->ownership.is_skipped = true;
        return JVM_GC_ACTIVE;
    }
    struct search_start start = search_begin();
    enum jvm_lookup_result result = draw(lock, owner);
    search_charge(&budget, lock, start);
    lock->ownership.is_searched = true;
    return result;
}

/* Chooses one of the read holds at random. */
static enum jvm_lookup_result owner_of_read_hold(struct jvm_lock *lock, struct jvm_thread *owner)
{
    uint32_t holds = read_hold_count(lock->address);
    if (holds == 0)
        return JVM_NONE;
    int64_t first_holds = object_follow(lock->address, "firstReader")
                              ? object_number(lock->address, "firstReaderHoldCount")
                              : 0;
    enum jvm_lookup_result result = JVM_NONE;
    if (random_below(holds) < first_holds) {
        result = owner_in_field(lock, "firstReader", owner);
    } else {
        struct jvm_lock counters = {.address = object_follow(lock->address, "readHolds"),
                                    .gc_count = lock->gc_count};
        result = check_reference(counters.address, lock);
        if (result == JVM_FOUND)
            result = census_sample(&later_readers, &counters, holds - (uint32_t)first_holds, owner);
        lock->ownership = counters.ownership;
    }
    lock->ownership.total = holds;
    return result;
}

static enum jvm_lookup_result owner_of_synchronizer(struct jvm_lock *lock, struct jvm_thread *owner)
{
    lock->kind = JVM_LOCK_EXCLUSIVE;
    uintptr_t object = heap_field(lock->address, lock_layout.exclusive_owner);
    if (object || read_hold_count(lock->address) == 0)
        return identify_owner(object, lock, owner);
    lock->kind = JVM_LOCK_READERS;
    return draw_within_budget(owner_of_read_hold, lock, owner);
}

/* A thread that has several scopes open nearly always joins the innermost. */
static enum jvm_lookup_result owner_of_scope(struct jvm_lock *lock, struct jvm_thread *owner)
{
    lock->ownership.is_inferred = object_follow(lock->address, "previous") != 0;
    uintptr_t thread = random_subtask_thread(lock->address, random_below(UINT32_MAX));
    enum jvm_lookup_result result = identify_owner(thread, lock, owner);
    return result == JVM_OWNER_DEAD ? JVM_NONE : result;
}

/* Whether the awaited task is over, although its waiter has yet to wake up. */
static bool is_done(uintptr_t task)
{
    if (object_is_a(task, SIGNALLER))
        return !object_follow(task, "thread");
    if (object_is_a(task, FUTURE_TASK))
        return object_number(task, "state") > 0;
    return object_number(task, "status") < 0;
}

static enum jvm_lookup_result runner_of_task(struct jvm_lock *lock, struct jvm_thread *owner)
{
    if (object_is_a(lock->address, FUTURE_TASK)) {
        enum jvm_lookup_result result = owner_in_field(lock, "runner", owner);
        return result == JVM_OWNER_DEAD ? JVM_NONE : result; /* a runner may end right after its task */
    }
    if (!census_knows(&running_tasks, lock) && census_knows(&queued_tasks, lock))
        return JVM_NONE;
    return census_search(&running_tasks, lock, owner);
}

static enum jvm_lookup_result owner_of_task(struct jvm_lock *lock, struct jvm_thread *owner)
{
    if (is_done(lock->address))
        return no_gc_since(lock->gc_count) ? JVM_NONE : JVM_GC_ACTIVE;
    enum jvm_lookup_result result = runner_of_task(lock, owner);
    if (result != JVM_NONE && !lock->ownership.is_skipped)
        return result;
    result = census_search(&queued_tasks, lock, owner);
    if (result == JVM_FOUND) {
        lock->ownership.total = executor_worker_count(lock->ownership.executor);
        return JVM_QUEUED;
    }
    /* A task that has ended or left its queue during the search had an owner at the tick. */
    lock->ownership.is_skipped |= is_done(lock->address) || object_follow(lock->address, "runner");
    return lock->ownership.is_skipped ? JVM_GC_ACTIVE : result;
}

static enum jvm_lookup_result joined_thread(struct jvm_lock *lock, struct jvm_thread *owner)
{
    lock->ownership.witnesses[0] = witness_of(lock->address + heap.thread_in_object, UINT64_MAX);
    enum jvm_lookup_result result = identify_owner(lock->address, lock, owner);
    return result == JVM_OWNER_DEAD ? JVM_NONE : result; /* its end has ended the wait */
}

/* With ZGC, the cause of a missing holder may be a reference that needs healing. */
static enum jvm_lookup_result holder_of_connection(struct jvm_lock *lock, struct jvm_thread *owner)
{
    static int64_t requested_ns;
    enum jvm_lookup_result result = census_sample(&held_connections, lock, 0, owner);
    if (result == JVM_NONE && heap.zgc_bad_mask_at && monotonic_ns() - requested_ns > NS_PER_S / 2) {
        requested_ns = monotonic_ns();
        zgc_heal_request_paths();
    }
    return result;
}

static enum jvm_lookup_result find_owner(struct jvm_lock *lock, struct jvm_thread *owner)
{
    switch (lock->kind) {
    case JVM_LOCK_TASK:
        if (object_is_a(lock->address, TASK_SCOPE))
            return owner_of_scope(lock, owner);
        return owner_of_task(lock, owner);
    case JVM_LOCK_THREAD:
        if (object_is_a(lock->address, LATCH))
            return census_search(&joined_virtual_threads, lock, owner);
        return joined_thread(lock, owner);
    case JVM_LOCK_CONNECTIONS:
        return draw_within_budget(holder_of_connection, lock, owner);
    default:
        return lock->is_monitor ? owner_of_monitor(lock, owner) : owner_of_synchronizer(lock, owner);
    }
}

/* An anonymous owner can be found only through its reference to the locked object, and ZGC may have reused
 * the memory that this reference points to. The owner has not changed, since the next owner would not be
 * anonymous. */
static bool has_unreadable_owner(const struct jvm_lock *lock)
{
    return heap.zgc_bad_mask_at && lock->is_monitor &&
           safe_read_word(lock->address + lock_layout.owner) == ANONYMOUS_OWNER;
}

/* Whether ZGC must heal some references before the owner can be sampled. For a virtual thread, that includes
 * its name and its stack. */
static bool needs_healing(enum jvm_lookup_result result, const struct jvm_thread *owner)
{
    if (!heap.zgc_bad_mask_at)
        return false;
    if (result == JVM_GC_ACTIVE)
        return true;
    return result == JVM_FOUND && owner->virtual.serial && !zgc_vthread_is_healed(owner);
}

enum jvm_lookup_result jvm_lock_owner(struct jvm_lock *lock, struct jvm_thread *owner)
{
    lock->ownership = (struct jvm_ownership){0};
    enum jvm_lookup_result result = find_owner(lock, owner);
    if (result == JVM_FOUND && lock->kind != JVM_LOCK_EXCLUSIVE)
        lock->ownership.thread = owner_key(owner);
    if (!lock->ownership.is_skipped && needs_healing(result, owner)) {
        zgc_heal_request();
        return JVM_GC_ACTIVE;
    }
    if (result == JVM_NONE && has_unreadable_owner(lock))
        return JVM_GC_ACTIVE;
    return result;
}

void jvm_virtual_seek_owner(const struct jvm_thread *thread)
{
    struct jvm_lock lock;
    if (lock_layout.owner_id != VM_ABSENT && jvm_lock_awaited(thread, JVM_WAIT_MONITOR, &lock) == JVM_FOUND)
        vthread_owner_search(current_jni(), lock.address);
}
