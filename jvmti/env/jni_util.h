/* JNI helpers. Each calls into the JVM, and leaves no exception pending unless its comment says so. A lookup
 * returns NULL or false if it finds nothing.
 *
 * A parameter called dotted_name takes "java.lang.Thread", and one called slashed_name "java/lang/Thread". */
#pragma once

#include <jvmti.h>

#include "base/error.h"

/* Clears a pending exception, and returns whether there was one. The result of a Java method that threw is
 * undefined. */
bool jni_threw(JNIEnv *jni);

/* PushLocalFrame. False if memory is short. */
bool jni_push_frame(JNIEnv *jni, jint capacity);

/* Call it right after JVMTI has returned a list of count local references. JNI allows only 16 unless it is
 * told, and on JDK 8 and 11 -Xcheck:jni prints a warning on the application's stdout. */
void jni_ensure_capacity(JNIEnv *jni, jint count);

/* A local reference to a class of the JDK. This does not initialise the class, but looking up a member does.
 */
jclass jni_find_class(JNIEnv *jni, const char *dotted_name);
bool jni_class_is_initialised(jclass type);

/* Sets *cached to a global reference to a class of the JDK, unless it is set already. */
bool jni_cache_class(JNIEnv *jni, jclass *cached, const char *dotted_name);

/* Defines a class in the boot loader and sets *cached to a global reference to it, unless it is set already.
 */
bool jni_define_class(JNIEnv *jni, jclass *cached, const char *slashed_name, const char *bytes, size_t size);

/* A global reference to the value of a static field. */
jobject jni_static_object(JNIEnv *jni, const char *dotted_name, const char *field_name,
                          const char *signature);

/* An instance method, or an instance field. */
jmethodID jni_method_id(JNIEnv *jni, const char *dotted_name, const char *method_name, const char *signature);
jfieldID jni_field_id(JNIEnv *jni, const char *slashed_name, const char *field_name, const char *signature);

/* An instance field's offset in bytes, or 0. Unlike jni_field_id, it does not initialise the class. Needs JDK
 * 11. */
size_t jni_field_offset(JNIEnv *jni, const char *dotted_name, const char *field_name);

/* A field for jni_field_ids to look up. */
struct jni_field {
    jfieldID *id;     /* gets the result; NULL ends the list */
    const char *type; /* with slashes */
    const char *name;
    const char *signature;
};

/* Looks up a list of fields, and stops at the first one that is missing. */
bool jni_field_ids(JNIEnv *jni, const struct jni_field *fields);

/* Returns a local reference to object.field, and deletes the local reference object. NULL if object is NULL.
 */
jobject jni_follow_field(JNIEnv *jni, jobject object, jfieldID field);

/* Makes function the code of a native method. False if type is NULL. Any other failure leaves an exception
 * pending. */
bool jni_register_native(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void));

/* Visits each platform thread. visit may hold 8 local references. */
bool jni_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context), void *context,
                     struct error *err);
