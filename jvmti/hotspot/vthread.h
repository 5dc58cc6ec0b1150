/* Reads virtual threads from the heap. */
#pragma once

#include <jvmti.h>
#include <stdatomic.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/jvm.h"

enum { VTHREAD_STATES = 128 };

/* Filled by vthread_layout.c, before vthreads_enabled is first set. */
struct vthread_layout {
    jclass thread_mirror;                  /* a global reference to VirtualThread.class */
    uintptr_t thread_class;                /* the Klass of VirtualThread */
    uintptr_t continuation_class;          /* the Klass of VirtualThread.VThreadContinuation */
    uintptr_t continuation_base;           /* the Klass of Continuation */
    jfieldID serial;                       /* Thread.tid */
    jfieldID running;                      /* Thread.cont: the continuation that is mounted on a carrier */
    jfieldID state, continuation, carrier; /* of a VirtualThread */
    jfieldID target, tail, mounted, done;  /* of a Continuation */
    jfieldID runner_thread;                /* of a continuation's target: the VirtualThread */
    jfieldID parent, sp, size;             /* of a StackChunk */
    jfieldID bottom, argument_words;       /* of a StackChunk; each JDK has one of the two */
    jfieldID bytes, coder;                 /* of a String */
    /* The offsets of injected fields, from JDK 24 on, where a thread can unmount inside a monitor. */
    uintptr_t waiter_in_thread, lock_count_in_chunk;
    uintptr_t flags_in_chunk; /* likewise, on any JDK; VM_ABSENT if it was not found */
    /* For each VirtualThread.state, the enum jvm_activity of an unmounted thread. JVM_RUNNABLE stands for a
     * thread that is not alive. */
    uint8_t activity_of_state[VTHREAD_STATES];
};

extern struct vthread_layout vthread_layout;

/* Set from jvm_virtual_begin to jvm_virtual_end. Its store pairs with every load, and publishes the contents
 * of vthread_layout. */
extern _Atomic bool vthreads_enabled;

/* The functions below are signal-safe. Call them only while vthreads_enabled is set. */

/* Thread.threadId(), or 0 if object is 0 or OOP_NEEDS_BARRIER. */
static inline int64_t vthread_serial(uintptr_t object)
{
    if (object <= OOP_NEEDS_BARRIER)
        return 0;
    return (int64_t)safe_read_word(object + heap_offset_of(vthread_layout.serial));
}

/* The newest StackChunk of a VirtualThread. The result is as for heap_field. */
static inline uintptr_t vthread_newest_chunk(uintptr_t object)
{
    return heap_object_field(heap_object_field(object, vthread_layout.continuation), vthread_layout.tail);
}

/* Fills thread from a VirtualThread object that was read when gc_count() was gcs. JVM_NONE if the object is
 * no virtual thread. If the thread has a carrier, id and tid are the carrier's. Use thread->carried to tell
 * whether it is mounted, because early updates of JDK 21 forget the carrier before they unmount. */
enum jvm_lookup_result vthread_identify(uintptr_t object, uint32_t gcs, struct jvm_thread *thread);

/* Finds the virtual thread that is mounted on the platform thread id. */
enum jvm_lookup_result vthread_mounted_on(uintptr_t id, struct jvm_virtual *thread);
