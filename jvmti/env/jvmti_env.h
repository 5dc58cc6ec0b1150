/* The connection to the JVM, which all of jvmti/ shares, and helpers for JVMTI calls. */
#pragma once

#include <jvmti.h>
#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

/* Filled by jvm_connect and jvm_init. */
struct jvm_env {
    JavaVM *vm;
    jvmtiEnv *jvmti;           /* NULL before jvm_connect; jni_util.h works without it */
    void *libjvm;              /* a handle for dlsym */
    jthreadGroup system_group; /* our threads join it, so that the application does not see them */
    char version[200];         /* for jvm_version */
    int jdk_version;           /* the feature version, such as 17 */
    bool inlining_is_approximate;
    bool knows_tids;         /* if false, threads that started before jvm_subscribe have a tid of 0 */
    jfieldID thread_name;    /* Thread.name */
    jfieldID thread_address; /* Thread.eetop: the address of the JavaThread, which is our thread id */
    uintptr_t jni_in_thread; /* the offset of the JNIEnv in a JavaThread */
    pthread_key_t current_thread_key; /* the key under which each thread stores its JavaThread */
    bool starting;                    /* true inside VMInit, before any application code is compiled */
    _Atomic bool is_dead;             /* true from VMDeath on */
};

extern struct jvm_env jvm_env;

/* The JNIEnv of the calling thread, which must be attached. */
JNIEnv *current_jni(void);

/* False, with err set to "the JVM refused to " and what, unless code is JVMTI_ERROR_NONE. After a failed
 * call, its output parameters are undefined. */
bool jvmti_check(jvmtiError code, const char *what, struct error *err);

bool jvmti_enable_event(jvmtiEvent event, struct error *err);
void jvmti_disable_event(jvmtiEvent event);

/* Frees what JVMTI allocated. Accepts NULL. */
void jvmti_deallocate(void *memory);
