/* Implements the part of jvmti/jvm/locks.h that finds what a thread waits for, and its class. */
#include <stdlib.h>
#include <string.h>

#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/owners.h"
#include "jvmti/symbols/frame_name.h"

static _Atomic uintptr_t ownable_class; /* the Klass of OWNABLE_CLASS, once a lock has led to it */
static const char *_Atomic unreadable_waits;

enum jvm_lookup_result check_reference(uintptr_t object, const struct jvm_lock *lock)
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

void note_unreadable_waits(const char *text)
{
    unreadable_waits = text;
}

const char *jvm_unreadable_waits(void)
{
    return unreadable_waits;
}

/* The object on which the thread is in Object.wait, or 0. */
static uintptr_t object_waited_on(const struct jvm_thread *thread)
{
    uintptr_t monitor = 0;
    if (!thread->id)
        monitor = monitor_awaited_by_vthread(&thread->virtual);
    else if (lock_layout.waiting_monitor != VM_ABSENT)
        monitor = safe_read_word(thread->id + lock_layout.waiting_monitor);
    return monitor ? monitor_object(monitor) : 0;
}

/* Sets the lock's kind and returns its address, or 0. ForkJoinTask.join is an Object.wait up to JDK 15, and
 * then a park, which has a blocker from JDK 21 on. The join of a StructuredTaskScope has none. */
static uintptr_t awaited_result(const struct jvm_thread *thread, uintptr_t thread_object,
                                struct jvm_lock *lock)
{
    uintptr_t blocker = heap_field(thread_object, lock_layout.blocker);
    lock->kind = JVM_LOCK_TASK;
    if (object_is_a(blocker, FUTURE_TASK) || object_is_a(blocker, SIGNALLER))
        return blocker;
    uintptr_t object = blocker ? blocker : object_waited_on(thread);
    if (!object && layout.jdk->version >= 21)
        return innermost_scope(thread_object);
    if (!object && !thread->virtual.serial)
        object = joined_task_in_frames(thread->id);
    if (object_is_a(object, FORK_JOIN_TASK))
        return object;
    lock->kind = JVM_LOCK_THREAD;
    return object_is_a(object, blocker ? LATCH : "java/lang/Thread") ? object : 0;
}

/* The name of the pool whose waiters park on such an object, or NULL. */
static const char *connection_pool_name(uintptr_t blocker)
{
    if (object_is_a(blocker, JUC "SynchronousQueue$Transferer"))
        return "HikariCP";
    return object_is_a(blocker, JUC "locks/AbstractQueuedSynchronizer$ConditionObject") ? "DBCP" : NULL;
}

/* Whether reading fields by name agrees with JNI on this JVM. */
static bool can_read_by_name(uintptr_t thread_object, const struct jvm_lock *lock)
{
    if (object_field_address(thread_object, "parkBlocker", 'L') == thread_object + lock_layout.blocker)
        return true;
    if (safe_read_word(thread_object + heap.thread_in_object) && no_gc_since(lock->gc_count))
        note_unreadable_waits("waits for futures, threads and connections have no owner: this JVM's classes "
                              "are not laid out as expected");
    return false;
}

enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, enum jvm_wait wait,
                                        struct jvm_lock *lock)
{
    *lock = (struct jvm_lock){.gc_count = gc_count(), .is_monitor = wait == JVM_WAIT_MONITOR};
    if (lock->is_monitor) {
        lock->address = thread->id ? safe_read_word(thread->id + layout.thread.pending_monitor)
                                   : monitor_awaited_by_vthread(&thread->virtual);
        lock->object_word = lock->address ? safe_read_word(lock->address + lock_layout.object) : 0;
        return lock->address ? JVM_FOUND : JVM_NONE;
    }
    bool is_virtual = thread->virtual.serial != 0;
    if (!no_gc_since(is_virtual ? thread->virtual.gc_count : lock->gc_count))
        return JVM_GC_ACTIVE;
    uintptr_t thread_object = is_virtual ? thread->virtual.object : heap_thread_object(thread->id);
    uintptr_t blocker = heap_field(thread_object, lock_layout.blocker);
    if (blocker == OOP_NEEDS_BARRIER)
        return check_reference(blocker, lock);
    if (wait == JVM_WAIT_SYNCHRONIZER) {
        lock->address = blocker && is_ownable(blocker) ? blocker : 0;
    } else if (!can_read_by_name(thread_object, lock)) {
        lock->address = 0;
    } else if (wait == JVM_WAIT_RESULT) {
        lock->address = awaited_result(thread, thread_object, lock);
    } else {
        lock->kind = JVM_LOCK_CONNECTIONS;
        lock->address = connection_pool_name(blocker) ? blocker : 0;
    }
    return check_reference(lock->address, lock);
}

char *jvm_lock_type(const struct jvm_lock *lock)
{
    uintptr_t object = lock->is_monitor ? monitor_object(lock->address) : lock->address;
    if (check_reference(object, lock) != JVM_FOUND)
        return NULL;
    if (lock->kind == JVM_LOCK_CONNECTIONS) {
        const char *pool = connection_pool_name(object);
        return pool ? strdup(pool) : NULL;
    }
    if (lock->kind == JVM_LOCK_TASK && object_is_a(object, SIGNALLER))
        return format_class_name(COMPLETABLE_FUTURE, NULL);
    if (lock->kind == JVM_LOCK_TASK && object_is_a(object, TASK_SCOPE))
        return format_class_name(JUC "StructuredTaskScope", NULL);
    if (lock->kind == JVM_LOCK_THREAD && object_is_a(object, LATCH))
        return format_class_name("java/lang/VirtualThread", NULL);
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
