/* Implements jvmti/jvm/locks.h: finds the lock that a thread waits for, its class and its owner. */
#include <stdlib.h>
#include <string.h>

#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/vthread_owner.h"
#include "jvmti/symbols/frame_name.h"

static _Atomic uintptr_t ownable_class; /* the Klass of OWNABLE_CLASS, once a lock has led to it */

/* Whether a reference that was read for this lock can be used. If ZGC must heal it first, asks for that. */
static enum jvm_lookup_result check_reference(uintptr_t object, const struct jvm_lock *lock)
{
    if (object == OOP_NEEDS_BARRIER)
        zgc_heal_request();
    if (object == OOP_NEEDS_BARRIER || !no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    return object ? JVM_FOUND : JVM_NONE;
}

static bool has_name(uintptr_t type, const char *wanted)
{
    char *name = symbol_text(safe_read_word(type + layout.pool.class_name));
    bool same = name && strcmp(name, wanted) == 0;
    free(name);
    return same;
}

/* Whether the object is an AbstractOwnableSynchronizer. A thread can park on any object. */
static bool is_ownable(uintptr_t object)
{
    enum { MAX_ANCESTORS = 32 };
    uintptr_t type = heap_class_of(object);
    for (int i = 0; type && i < MAX_ANCESTORS; i++) {
        if (!ownable_class && has_name(type, OWNABLE_CLASS))
            ownable_class = type;
        if (type == ownable_class)
            return true;
        type = safe_read_word(type + lock_layout.super_in_class);
    }
    return false;
}

enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, bool is_monitor,
                                        struct jvm_lock *lock)
{
    *lock = (struct jvm_lock){.gc_count = gc_count(), .is_monitor = is_monitor};
    if (is_monitor) {
        lock->address = thread->id ? safe_read_word(thread->id + layout.thread.pending_monitor)
                                   : monitor_awaited_by_vthread(&thread->virtual);
        return lock->address ? JVM_FOUND : JVM_NONE;
    }
    bool is_virtual = thread->virtual.serial != 0;
    if (!no_gc_since(is_virtual ? thread->virtual.gc_count : lock->gc_count))
        return JVM_GC_ACTIVE;
    uintptr_t thread_object = is_virtual ? thread->virtual.object : heap_thread_object(thread->id);
    lock->address = heap_field(thread_object, lock_layout.blocker);
    if (lock->address > OOP_NEEDS_BARRIER && !is_ownable(lock->address))
        return check_reference(0, lock);
    return check_reference(lock->address, lock);
}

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

static enum jvm_lookup_result owner_of_synchronizer(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    uintptr_t object = heap_field(lock->address, lock_layout.exclusive_owner);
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

enum jvm_lookup_result jvm_lock_owner(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    enum jvm_lookup_result result =
        lock->is_monitor ? owner_of_monitor(lock, owner) : owner_of_synchronizer(lock, owner);
    if (needs_healing(result, owner)) {
        zgc_heal_request();
        return JVM_GC_ACTIVE;
    }
    if (result == JVM_NONE && has_unreadable_owner(lock))
        return JVM_GC_ACTIVE;
    return result;
}

char *jvm_lock_type(const struct jvm_lock *lock)
{
    uintptr_t object = lock->is_monitor ? monitor_object(lock->address) : lock->address;
    if (check_reference(object, lock) != JVM_FOUND)
        return NULL;
    uintptr_t type = heap_class_of(object);
    uintptr_t mirrored =
        has_name(type, "java/lang/Class") ? safe_read_word(object + heap.class_in_mirror) : 0;
    char *name = symbol_text(safe_read_word((mirrored ? mirrored : type) + layout.pool.class_name));
    char *formatted = NULL;
    if (name && *name && no_gc_since(lock->gc_count))
        formatted = format_class_name(name, mirrored ? "class" : NULL);
    free(name);
    return formatted;
}

void jvm_virtual_seek_owner(const struct jvm_thread *thread)
{
    struct jvm_lock lock;
    if (lock_layout.owner_id != VM_ABSENT && jvm_lock_awaited(thread, true, &lock) == JVM_FOUND)
        vthread_owner_search(current_jni(), lock.address);
}
