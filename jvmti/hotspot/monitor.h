/* Finds locks and their owners in the JVM's memory. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Filled once, before any thread is sampled. Byte offsets; VM_ABSENT for what this JDK does not have. */
struct lock_layout {
    uintptr_t blocker;         /* in a Thread */
    uintptr_t exclusive_owner; /* in an AbstractOwnableSynchronizer */
    uintptr_t object, owner;   /* in an ObjectMonitor */
    uintptr_t stack_locker;    /* in an ObjectMonitor, on 24 and 25 */
    bool in_table;             /* monitors are found by their object's hash, not from its header */
    uintptr_t hash_shift;      /* then: the position of the hash in a header, in bits */
    uintptr_t hash;            /* then: in an ObjectMonitor, up to 27 */
    uintptr_t stack_size;      /* in a JavaThread, as are the rest */
    uintptr_t owner_id;        /* from 24 on */
    uintptr_t held_top, held;  /* its stack of lightly locked objects, from 21 on */
};

extern struct lock_layout lock_layout;

/* After heap_learn. False if something is missing, which err then names. */
bool locks_learn(JNIEnv *jni, struct error *err);

/* jvm_poll's share: has ZGC mend the references that a search has found stale. */
void locks_poll(JNIEnv *jni);

/* The same for one thread, whether or not a search has. */
void locks_mend(JNIEnv *jni, jthread thread);

/* What a monitor's owner field holds while the owner has yet to learn that the monitor exists. */
enum { ANONYMOUS_OWNER = 1 };

/* The platform thread on whose stack the monitor is held, or 0. May search them all. */
uintptr_t monitor_platform_owner(uintptr_t monitor);

/* Whether object, which may be an old copy, is the one that is locked. Signal-safe. */
bool monitor_is_of(uintptr_t monitor, uintptr_t object);

/* 0 if it cannot be found. It may be an old copy, which is good for its class. Signal-safe. */
uintptr_t monitor_object(uintptr_t monitor);

/* owner is what the monitor's owner field held. Signal-safe. */
bool monitor_is_held_by(uintptr_t monitor, uintptr_t owner, uintptr_t id);
