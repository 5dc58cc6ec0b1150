/* Finds virtual threads in the JDK's thread containers (jdk.internal.vm.ThreadContainers): the root
 * container, and one for each executor and each structured task scope. Most functions call into the JVM. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

/* Looks up the JDK's classes and fields. Call it before the rest, once virtual threads are in use. Only the
 * first success has an effect. */
bool containers_init(JNIEnv *jni);

/* False with -Djdk.trackAllThreads=false, where the root container has no set of its threads. */
bool containers_track_all(void);

/* These two only read, and give a ConcurrentHashMap's key set as heap_field does. The root container's has
 * threads, and may be 0. The registry has weak references to the other containers. */
uintptr_t containers_root_set(void);
uintptr_t containers_registry(void);

struct container_visitor {
    void *context;
    /* weight is 1/p, where p is the chance that the thread had to be visited. */
    void (*visit)(void *context, JNIEnv *jni, jthread thread, double weight);
};

/* Visits each virtual thread with about that chance. It remembers large containers from one call to the next,
 * until containers_forget. Only one thread at a time may call these two. */
void containers_sample(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random);
void containers_forget(JNIEnv *jni);

/* Visits every virtual thread. Needs only containers_init, not jvm_init. Any attached thread may call it. */
void containers_visit_all(JNIEnv *jni, const struct container_visitor *visitor);
