/* Reads monitors (ObjectMonitor) and their owners from the JVM's memory. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"

#define OWNABLE_CLASS "java/util/concurrent/locks/AbstractOwnableSynchronizer"

/* Filled by lock_layout_init, before any lock is read. Members are byte offsets unless they say otherwise,
 * and VM_ABSENT for what this JDK does not have. */
struct lock_layout {
    /* For the locks of java.util.concurrent: */
    jclass ownable_mirror;              /* a global reference to OWNABLE_CLASS */
    jfieldID blocker_field;             /* Thread.parkBlocker */
    jfieldID owner_field;               /* AbstractOwnableSynchronizer.exclusiveOwnerThread */
    uintptr_t blocker, exclusive_owner; /* the offsets of those two fields */
    uintptr_t super_in_class;           /* Klass::_super */
    /* In an ObjectMonitor: */
    uintptr_t object, owner;
    uintptr_t stack_locker; /* on JDK 24 and 25 */
    uintptr_t hash;         /* if in_table, up to JDK 27: a copy of the object's hash */
    /* In an object's header: */
    bool in_table;        /* the header holds the hash, by which a table finds the monitor */
    uintptr_t hash_shift; /* if in_table: the position of the hash, in bits */
    /* In a JavaThread: */
    uintptr_t stack_size;
    uintptr_t waiting_monitor;                 /* the monitor on which the thread is in Object.wait */
    uintptr_t owner_id;                        /* from JDK 24 on */
    uintptr_t lock_stack_top, lock_stack_base; /* of lightweight locking's LockStack, from JDK 21 on */
};

extern struct lock_layout lock_layout;

/* A monitor's owner field after another thread has inflated the lock, until the owner notices. */
enum { ANONYMOUS_OWNER = 1 };

/* The id of the platform thread on whose stack the monitor is held, or 0. May search all threads. */
uintptr_t monitor_platform_owner(uintptr_t monitor);

/* The monitor that a virtual thread without a carrier is entering, or 0. */
uintptr_t monitor_awaited_by_vthread(const struct jvm_virtual *thread);

/* The rest are signal-safe. */

/* Whether monitor belongs to object, which may be a copy that the collector has left behind. */
bool monitor_is_of(uintptr_t monitor, uintptr_t object);

/* The monitor's object, or 0 if it cannot be found. The result may be a copy that the collector has left
 * behind, which still tells the class. */
uintptr_t monitor_object(uintptr_t monitor);

/* Whether the platform thread id holds the monitor. owner is the value of the monitor's owner field. */
bool monitor_is_held_by(uintptr_t monitor, uintptr_t owner, uintptr_t id);

/* The same for a virtual thread without a carrier, whose object is given. */
bool monitor_is_held_by_vthread(uintptr_t object, uintptr_t monitor, uintptr_t owner);
