/* What the files of this folder share of the connection to the JVM. Constant once jvm_init has
 * succeeded. */
#pragma once

#include <jvmti.h>
#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

struct hotspot {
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

extern struct hotspot hotspot;

/* The calling thread's, which must be attached. */
JNIEnv *hotspot_jni(void);

/* Calls jvm_callbacks.exiting, the first time. Later calls wait for that one. */
void hotspot_exiting(void);

/* For vm_structs.h and peek.h. Both may be called again. */
bool hotspot_open_libjvm(void);
void hotspot_prepare_to_peek(void);

/* False, with err set, unless code is JVMTI_ERROR_NONE. What a call that failed has written is undefined. */
bool hotspot_check(jvmtiError code, const char *what, struct error *err);

bool hotspot_enable(jvmtiEvent event, struct error *err);
void hotspot_disable(jvmtiEvent event);
void hotspot_release(void *memory); /* what JVMTI allocated; accepts NULL */

/* Clears an exception, and says whether there was one. The result of a Java method that threw is undefined.
 */
bool hotspot_threw(JNIEnv *jni);

/* PushLocalFrame. False, with no exception pending, if memory is short. */
bool hotspot_push_frame(JNIEnv *jni, jint capacity);

/* Call right after JVMTI has returned a list of local references. JNI has room for only 16 unless it is told,
 * and -Xcheck:jni of 8 and 11 says so on the application's stdout. */
void hotspot_admit_locals(JNIEnv *jni, jint count);

/* Those that look something up give NULL, with no exception pending, if it is not there. */

/* A class of the JDK by its dotted name. It is not initialised, as it is by looking up a member. */
jclass hotspot_class(JNIEnv *jni, const char *name);
bool hotspot_is_initialised(jclass type);

/* Makes *kept a global reference to such a class, unless an earlier attempt has. */
bool hotspot_keep_class(JNIEnv *jni, jclass *kept, const char *name);

/* Defines a class in the boot loader and makes *kept a global reference to it, unless an earlier attempt has.
 */
bool hotspot_define_class(JNIEnv *jni, jclass *kept, const char *name, const char *bytes, size_t size);

/* A global reference to a static field's value. type is dotted. */
jobject hotspot_static(JNIEnv *jni, const char *type, const char *name, const char *signature);

/* An instance method. type is dotted. */
jmethodID hotspot_method(JNIEnv *jni, const char *type, const char *name, const char *signature);

jfieldID hotspot_field(JNIEnv *jni, const char *type, const char *name, const char *signature);

struct hotspot_field {
    jfieldID *id; /* NULL ends a list */
    const char *type, *name, *signature;
};

bool hotspot_fields(JNIEnv *jni, const struct hotspot_field *fields);

/* Exchanges a local reference, which may be NULL, for one to what its field holds. */
jobject hotspot_step(JNIEnv *jni, jobject object, jfieldID field);

/* Makes function the code of a native method. False if type is NULL; any other failure leaves an exception.
 */
bool hotspot_bind(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void));

/* The platform threads. visit has room for 8 local references. */
bool hotspot_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context),
                         void *context, struct error *err);
