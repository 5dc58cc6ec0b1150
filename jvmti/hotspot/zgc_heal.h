/* Heals references for ZGC. After ZGC has moved an object, references to it keep a bad colour until a thread
 * loads them through the load barrier. Our own reads have no barrier, and go by zgc_forwarding.h. They give
 * OOP_NEEDS_BARRIER for an object that has yet to be moved and, on JDK 11, whose forwarding tables we cannot
 * read, for any such reference. The functions here load the same fields through JNI, so that our next read
 * succeeds. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Heals all the references that we read from a virtual thread. Does nothing for any other Thread. Call only
 * while vthreads_enabled is set. */
void zgc_heal_vthread(JNIEnv *jni, jthread thread);

/* Whether a virtual thread's name and newest stack chunk can be read. Does not call into the JVM. */
bool zgc_vthread_is_healed(const struct jvm_thread *thread);

/* Heals the references from a thread to the synchronizer on which it is parked, and on to the owner. */
void zgc_heal_lock(JNIEnv *jni, jthread thread);

/* Asks the next zgc_heal_poll to call zgc_heal_lock for every platform thread. Any thread may ask. */
void zgc_heal_request(void);

/* Asks the next zgc_heal_poll to heal the paths from every platform thread to its executor's queued tasks,
 * and to its read holds and the connections in its ThreadLocals. Any thread may ask. */
void zgc_heal_request_paths(void);

/* For jvm_poll. */
void zgc_heal_poll(JNIEnv *jni);

/* For zgc_heal.c. The first heals a future's runner or a lock's first reader, and returns a local reference
 * to that thread, or NULL. */
jthread zgc_heal_blocker(JNIEnv *jni, jobject blocker);
void zgc_heal_poll_paths(JNIEnv *jni);
