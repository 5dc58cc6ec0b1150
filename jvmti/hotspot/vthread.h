/* Virtual threads, as they lie in the heap. */
#pragma once

#include <jvmti.h>
#include <stdatomic.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/unwind/java.h"

enum { VIRTUAL_STATES = 128 };

/* Filled once, before virtual_following is first set. */
struct virtual_layout {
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
    uint8_t activity_of_state[VIRTUAL_STATES]; /* an enum jvm_activity without a carrier; JVM_RUNNABLE if it
                                                  is not alive */
};

extern struct virtual_layout virtual_layout;

/* Its store pairs with every load: publishes virtual_layout. */
extern _Atomic bool virtual_following;

/* For jvm_virtual_in_use. Call after heap_learn, on JDK 19 and later. On failure err names what is
 * missing, and the call may be repeated. */
bool virtual_prepare(JNIEnv *jni, struct error *err);

/* Call once they are in use. Only the first success has an effect. err names what is missing. */
bool virtual_learn(JNIEnv *jni, struct error *err);

/* Loads all that is read of a virtual thread, which has ZGC mend the references. Accepts any Thread. */
void virtual_mend(JNIEnv *jni, jthread thread);

/* Whether that is not needed. */
bool virtual_is_mended(const struct jvm_thread *thread);

/* The monitor that a thread without a carrier is entering, or 0. */
uintptr_t virtual_pending_monitor(const struct jvm_virtual *thread);

/* The owner of a monitor that no platform thread holds, if a search has found it. Otherwise asks for one. */
enum jvm_lookup_result virtual_owner_of(uintptr_t monitor, struct jvm_thread *owner);

/* Does a search that was asked for; frees what searches have kept. For the thread that draws. */
void virtual_serve_search(JNIEnv *jni);
void virtual_forget_owners(JNIEnv *jni);

/* ---- The rest is signal-safe, and only for while virtual_following is set. */

static inline uintptr_t follow(uintptr_t object, jfieldID field)
{
    return heap_field(object, heap_offset_of(field));
}

static inline uint32_t int_field(uintptr_t object, jfieldID field)
{
    return safe_read_u32(object + heap_offset_of(field));
}

/* Fills thread, with the carrier if there is one. JVM_NONE if object is no virtual thread. carried tells that
 * it is mounted: early updates of 21 forget the carrier before they unmount. */
enum jvm_lookup_result virtual_identify(uintptr_t object, uint32_t collections, struct jvm_thread *thread);

/* The one that a platform thread carries. */
enum jvm_lookup_result virtual_mounted_on(uintptr_t id, struct jvm_virtual *thread);

/* Whether it holds a monitor, whose owner field held owner, while it has no carrier. */
bool virtual_holds_monitor(uintptr_t object, uintptr_t monitor, uintptr_t owner);

/* Adds the frames that a virtual thread has in the heap. False if they make no sense. */
bool virtual_walk_heap(struct walk *walk, uintptr_t object);

/* Whether pc is in the JVM's code that moves frames between a carrier and the heap. */
bool virtual_is_switching_at(uintptr_t pc);

/* Checks the outcome of a walk on a virtual thread's carrier. */
enum jvm_walk_result virtual_outcome(const struct jvm_thread *thread, enum jvm_walk_result outcome,
                                     const struct jvm_stack *stack);

/* jvm_walk_remote for one without a carrier. */
enum jvm_walk_result virtual_walk_unmounted(const struct jvm_virtual *thread, struct walk *walk);
