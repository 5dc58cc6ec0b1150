/* Takes stacks as Thread.getAllStackTraces does, for JVMs on which JVMTI's stacks cannot be named safely.
 *
 * JVMTI returns jmethodIDs, which do not keep their methods loaded. HotSpot before JDK 24 can crash on an id
 * whose class is being unloaded (JDK-8268364, JDK-8339725) or was redefined (JDK-8313816), and no call tells
 * whether an id is still good. A thread dump keeps its methods loaded until it has made their names. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Whether this JVM's stacks must be taken with the functions below. */
bool thread_dump_is_needed(void);

/* Call before the rest. Fails if this JVM has no safe thread dump either. */
bool thread_dump_prepare(JNIEnv *jni, struct error *err);

/* Returns a StackTraceElement[] for each thread, taken at one safepoint. An element may be NULL if its thread
 * has ended. Returns NULL if the Java heap is nearly full. Leaves two local references. */
jobjectArray thread_dump_take(JNIEnv *jni, const jthread *threads, unsigned count);

/* Puts the names of the trace's frame with that index into the method cache. */
enum jvm_walk_result thread_dump_name_frame(JNIEnv *jni, jobjectArray trace, jsize index,
                                            struct jvm_frame *frame);

/* A dump has no states. This makes the JVMTI thread state that fits the top frame of a trace, from the states
 * just before and after the dump. The trace must not be empty. Sets whether that frame is a Java method. */
jint thread_dump_state(JNIEnv *jni, jobjectArray trace, jint before, jint after, bool *in_java_method);
