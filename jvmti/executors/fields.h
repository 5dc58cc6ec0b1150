/* Reads fields by name, of classes that any loader may have defined. Fields are looked up with JVMTI, because
 * JNI would allocate an exception for one that is missing, and the heap may be full.
 *
 * Lookups are cached by the addresses of the texts, so pass only string literals. A signature may be just the
 * beginning of one, such as "L". Every function accepts a NULL object, and finds nothing in it. All are
 * control functions (see jvm.h). */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>

#define ATOMIC_INTEGER "Ljava/util/concurrent/atomic/AtomicInteger;"

/* An instance field, or NULL. A superclass's field wins over a subclass's field of the same name. With a NULL
 * name any name will do, and the subclass wins. */
jfieldID field_of(JNIEnv *jni, jobject object, const char *name, const char *signature);

/* A local reference, or NULL. */
jobject object_field(JNIEnv *jni, jobject object, const char *name, const char *signature);

/* These return false, and leave *value alone, if there is no such field. */
bool int_field(JNIEnv *jni, jobject object, const char *name, jint *value);
bool long_field(JNIEnv *jni, jobject object, const char *name, jlong *value);

/* A static int of the object's class or superclass whose signature holds class_part. 0 if there is none. */
jint constant_of(JNIEnv *jni, jobject object, const char *class_part, const char *name);

/* Whether the signature of the object's class holds `part`, as in "/SynchronousQueue;". */
bool class_is(JNIEnv *jni, jobject object, const char *part);

/* The same for its class or any superclass. */
bool class_extends(JNIEnv *jni, jobject object, const char *part);

/* Writes a name such as "com.acme.Queue", in ASCII. */
void class_name_of(JNIEnv *jni, jobject object, char *name, size_t size);
