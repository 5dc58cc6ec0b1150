/* What the files of this folder share of the connection to the JVM. Constant once jvm_init has
 * succeeded. */
#pragma once

#include <jvmti.h>
#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

struct jvm_env {
    JavaVM *vm;
    jvmtiEnv *jvmti;           /* NULL before jvm_connect; the lookups below work without it */
    void *libjvm;              /* for dlsym */
    jthreadGroup system_group; /* where our own thread is out of the application's sight */
    int jdk_version;           /* its feature version, as 17 */
    bool knows_tids;           /* else threads that started before jvm_subscribe have a tid of 0 */
    jfieldID thread_name;
    jfieldID thread_address;          /* Thread.eetop: the JavaThread, which is our id for a thread */
    uintptr_t jni_in_thread;          /* the offset of a thread's JNIEnv */
    pthread_key_t current_thread_key; /* under which each thread holds its JavaThread */
    bool starting;                    /* inside VMInit, before the application has been compiled */
};

extern struct jvm_env jvm_env;

/* The calling thread's, which must be attached. */
JNIEnv *current_jni(void);

/* Calls jvm_callbacks.exiting, the first time. Later calls wait for that one. */
void hotspot_exiting(void);

/* For vm_structs.h and peek.h. Both may be called again. */
bool hotspot_open_libjvm(void);
void hotspot_prepare_to_peek(void);

/* False, with err set, unless code is JVMTI_ERROR_NONE. What a call that failed has written is undefined. */
bool jvmti_check(jvmtiError code, const char *what, struct error *err);

bool jvmti_enable_event(jvmtiEvent event, struct error *err);
void jvmti_disable_event(jvmtiEvent event);
void jvmti_deallocate(void *memory); /* what JVMTI allocated; accepts NULL */
