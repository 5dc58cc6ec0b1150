/* Finds the lock that a thread waits for, and the lock's owner. Part of jvmti/jvm.h. All functions here only
 * read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jvmti/jvm/threads.h"

/* A monitor, or a synchronizer of java.util.concurrent. Keep it for about one sampling pass only, since a GC
 * moves objects. */
struct jvm_lock {
    uintptr_t address; /* the same for all threads that wait for this lock */
    uint32_t gc_count; /* the JVM's count of collections when that address was read */
    bool is_monitor;
};

enum jvm_lookup_result {
    JVM_FOUND,
    JVM_NONE,
    JVM_GC_ACTIVE,  /* the collector is moving objects; try again later */
    JVM_OWNER_DEAD, /* the lock's owner has ended without releasing it */
};

/* Whether this JVM's locks can be read. Call the other functions only once this is true. */
bool jvm_can_read_locks(void);

/* Finds the monitor that the thread is entering or, without is_monitor, the synchronizer on which it is
 * parked. */
enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, bool is_monitor,
                                        struct jvm_lock *lock);

/* Finds the lock's owner. May search all platform threads. */
enum jvm_lookup_result jvm_lock_owner(const struct jvm_lock *lock, struct jvm_thread *owner);

/* Signal-safe, so that the owner's handler can check that it still holds the lock. */
bool jvm_lock_is_held_by(const struct jvm_lock *lock, const struct jvm_thread *thread);

/* The class of the lock's object, as "com.example.Inventory", or "com.example.Inventory.class" for the
 * monitor of a class. The caller frees it. NULL if it cannot be read now. */
char *jvm_lock_type(const struct jvm_lock *lock);
