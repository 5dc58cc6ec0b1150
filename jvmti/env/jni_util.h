/* JNI helpers. */
#pragma once

#include <jvmti.h>

#include "base/error.h"

/* Clears an exception, and says whether there was one. The result of a Java method that threw is undefined.
 */
bool jni_threw(JNIEnv *jni);

/* PushLocalFrame. False, with no exception pending, if memory is short. */
bool jni_push_frame(JNIEnv *jni, jint capacity);

/* Call right after JVMTI has returned a list of local references. JNI has room for only 16 unless it is told,
 * and -Xcheck:jni of 8 and 11 says so on the application's stdout. */
void jni_ensure_capacity(JNIEnv *jni, jint count);

/* Those that look something up give NULL, with no exception pending, if it is not there. */

/* A class of the JDK by its dotted name. It is not initialised, as it is by looking up a member. */
jclass jni_find_class(JNIEnv *jni, const char *name);
bool jni_class_is_initialised(jclass type);

/* Makes *kept a global reference to such a class, unless an earlier attempt has. */
bool jni_cache_class(JNIEnv *jni, jclass *kept, const char *name);

/* Defines a class in the boot loader and makes *kept a global reference to it, unless an earlier attempt has.
 */
bool jni_define_class(JNIEnv *jni, jclass *kept, const char *name, const char *bytes, size_t size);

/* A global reference to a static field's value. type is dotted. */
jobject jni_static_object(JNIEnv *jni, const char *type, const char *name, const char *signature);

/* An instance method. type is dotted. */
jmethodID jni_method_id(JNIEnv *jni, const char *type, const char *name, const char *signature);

jfieldID jni_field_id(JNIEnv *jni, const char *type, const char *name, const char *signature);

struct jni_field {
    jfieldID *id; /* NULL ends a list */
    const char *type, *name, *signature;
};

bool jni_field_ids(JNIEnv *jni, const struct jni_field *fields);

/* Exchanges a local reference, which may be NULL, for one to what its field holds. */
jobject jni_follow_field(JNIEnv *jni, jobject object, jfieldID field);

/* Makes function the code of a native method. False if type is NULL; any other failure leaves an exception.
 */
bool jni_register_native(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void));

/* The platform threads. visit has room for 8 local references. */
bool jni_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context), void *context,
                     struct error *err);
