/* Picks the virtual threads to sample at a tick. Threads that are mounted on the JDK's default scheduler are
 * all visited, through their carriers. The others are picked at random from their containers. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Looks up the default scheduler. Call it after vthread_layout_init. May be called again. */
bool vthread_select_init(JNIEnv *jni);

/* The thread that is being visited. */
jthread vthread_visited(void);

/* Visits all mounted virtual threads, and each other one with the probability `chance`. random is a seed. */
void vthread_select(JNIEnv *jni, const struct jvm_visitor *visitor, double chance, uint64_t random);

/* Fills *thread with the current address and carrier of any virtual thread, outside a visit. False if it
 * cannot be read now. */
bool vthread_resolve(JNIEnv *jni, jthread object, struct jvm_thread *thread);
