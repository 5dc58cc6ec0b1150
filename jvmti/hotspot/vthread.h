/* Virtual threads, as they lie in the heap. */
#pragma once

#include <jvmti.h>
#include <stdatomic.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/jvm.h"

enum { VTHREAD_STATES = 128 };

/* Filled once, before vthreads_enabled is first set. */
struct vthread_layout {
    jclass thread_mirror;                       /* a global reference to VirtualThread.class */
    uintptr_t thread_class, continuation_class; /* Klasses */
    uintptr_t continuation_base;                /* that of Continuation itself */
    jfieldID serial, running;              /* of any Thread; the second is the continuation that it carries */
    jfieldID state, continuation, carrier; /* of a VirtualThread */
    jfieldID target, tail, mounted, done;  /* of a Continuation */
    jfieldID runner_thread;                /* of its target */
    jfieldID parent, sp, size;             /* of a StackChunk, */
    jfieldID bottom, argument_words;       /* which has one of these */
    jfieldID bytes, coder;                 /* of a String */
    /* Offsets of fields that the JVM adds, where a thread can leave its carrier inside a monitor (from 24
     * on). */
    uintptr_t waiter_in_thread, lock_count_in_chunk;
    uint8_t activity_of_state[VTHREAD_STATES]; /* an enum jvm_activity without a carrier; JVM_RUNNABLE if it
                                                  is not alive */
};

extern struct vthread_layout vthread_layout;

/* Its store pairs with every load: publishes vthread_layout. */
extern _Atomic bool vthreads_enabled;

/* The functions below are signal-safe. Call them only while vthreads_enabled is set. */

/* Thread.threadId(), or 0 if object is 0 or OOP_NEEDS_BARRIER. */
static inline int64_t vthread_serial(uintptr_t object)
{
    if (object <= OOP_NEEDS_BARRIER)
        return 0;
    return (int64_t)safe_read_word(object + heap_offset_of(vthread_layout.serial));
}

/* Fills thread from a VirtualThread object that was read when gc_count() was gcs. JVM_NONE if the object is
 * no virtual thread. If the thread has a carrier, id and tid are the carrier's. Use thread->carried to tell
 * whether it is mounted, because early updates of JDK 21 forget the carrier before they unmount. */
enum jvm_lookup_result vthread_identify(uintptr_t object, uint32_t gcs, struct jvm_thread *thread);

/* Finds the virtual thread that is mounted on the platform thread id. */
enum jvm_lookup_result vthread_mounted_on(uintptr_t id, struct jvm_virtual *thread);
