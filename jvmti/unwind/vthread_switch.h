/* Detects that a virtual thread is being mounted or unmounted. Its frames are then split between the carrier
 * and the heap, or are in both, so a walk cannot be trusted. Signal-safe. Call only while vthreads_enabled is
 * set. */
#pragma once

#include "jvmti/jvm.h"

/* Whether pc is in the JVM's code that moves frames between a carrier and the heap. */
bool vthread_is_switching_at(uintptr_t pc);

/* Checks the outcome of a walk on a virtual thread's carrier. Returns that outcome, JVM_SWITCHING or
 * JVM_IN_GC. */
enum jvm_walk_result vthread_check_walk(const struct jvm_thread *thread, enum jvm_walk_result outcome,
                                        const struct jvm_stack *stack);
