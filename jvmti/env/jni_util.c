#include "jvmti/env/jni_util.h"

#include "jvmti/env/jvmti_env.h"

bool jni_threw(JNIEnv *jni)
{
    if (!(*jni)->ExceptionCheck(jni))
        return false;
    (*jni)->ExceptionClear(jni);
    return true;
}

bool jni_push_frame(JNIEnv *jni, jint capacity)
{
    if ((*jni)->PushLocalFrame(jni, capacity) == JNI_OK)
        return true;
    (*jni)->ExceptionClear(jni);
    return false;
}

void jni_ensure_capacity(JNIEnv *jni, jint count)
{
    enum { USUAL_CAPACITY = 16 };
    if ((*jni)->EnsureLocalCapacity(jni, count + USUAL_CAPACITY) != JNI_OK)
        (*jni)->ExceptionClear(jni); /* the references exist all the same */
}

/* Class.forName(name, false, null). May leave an exception pending. */
static jclass class_for_name(JNIEnv *jni, const char *name)
{
    jclass type = (*jni)->FindClass(jni, "java/lang/Class");
    if (!type)
        return NULL;
    jmethodID for_name = (*jni)->GetStaticMethodID(
        jni, type, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    if (!for_name)
        return NULL;
    jstring text = (*jni)->NewStringUTF(jni, name);
    if (!text)
        return NULL;
    return (*jni)->CallStaticObjectMethod(jni, type, for_name, text, JNI_FALSE, NULL);
}

/* FindClass would initialise the class. */
jclass jni_find_class(JNIEnv *jni, const char *dotted_name)
{
    if (!jni_push_frame(jni, 4))
        return NULL;
    jclass found = class_for_name(jni, dotted_name);
    if (jni_threw(jni))
        found = NULL;
    return (*jni)->PopLocalFrame(jni, found);
}

static jobject to_global_ref(JNIEnv *jni, jobject local)
{
    jobject global = (*jni)->NewGlobalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, local);
    return global;
}

bool jni_cache_class(JNIEnv *jni, jclass *cached, const char *dotted_name)
{
    if (!*cached)
        *cached = to_global_ref(jni, jni_find_class(jni, dotted_name));
    return *cached != NULL;
}

bool jni_define_class(JNIEnv *jni, jclass *cached, const char *slashed_name, const char *bytes, size_t size)
{
    if (*cached)
        return true;
    jclass type = (*jni)->DefineClass(jni, slashed_name, NULL, (const jbyte *)bytes, (jsize)size);
    if (jni_threw(jni)) /* an earlier attempt may have got as far as defining it */
        type = (*jni)->FindClass(jni, slashed_name);
    *cached = jni_threw(jni) ? NULL : to_global_ref(jni, type);
    return *cached != NULL;
}

#define UNSAFE "jdk.internal.misc.Unsafe" /* from JDK 9 on */

/* A global reference, or NULL. */
static jobject get_unsafe(JNIEnv *jni)
{
    return jni_static_object(jni, UNSAFE, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
}

/* For use without JVMTI. Unsafe answers without initialising the class. */
static bool unsafe_says_initialised(JNIEnv *jni, jclass type)
{
    jobject unsafe = get_unsafe(jni);
    jmethodID ask = jni_method_id(jni, UNSAFE, "shouldBeInitialized", "(Ljava/lang/Class;)Z");
    bool is_initialised = unsafe && ask && !(*jni)->CallBooleanMethod(jni, unsafe, ask, type);
    if (jni_threw(jni))
        is_initialised = false;
    (*jni)->DeleteGlobalRef(jni, unsafe);
    return is_initialised;
}

bool jni_class_is_initialised(jclass type)
{
    if (!jvm_env.jvmti)
        return unsafe_says_initialised(current_jni(), type);
    jint status = 0;
    return (*jvm_env.jvmti)->GetClassStatus(jvm_env.jvmti, type, &status) == JVMTI_ERROR_NONE &&
           status & JVMTI_CLASS_STATUS_INITIALIZED;
}

jobject jni_static_object(JNIEnv *jni, const char *dotted_name, const char *field_name, const char *signature)
{
    jclass holder = jni_find_class(jni, dotted_name);
    jfieldID field = holder ? (*jni)->GetStaticFieldID(jni, holder, field_name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    jobject value = field ? to_global_ref(jni, (*jni)->GetStaticObjectField(jni, holder, field)) : NULL;
    (*jni)->DeleteLocalRef(jni, holder);
    return value;
}

bool jni_field_ids(JNIEnv *jni, const struct jni_field *fields)
{
    for (; fields->id; fields++) {
        *fields->id = jni_field_id(jni, fields->type, fields->name, fields->signature);
        if (!*fields->id)
            return false;
    }
    return true;
}

jobject jni_follow_field(JNIEnv *jni, jobject object, jfieldID field)
{
    jobject next = object ? (*jni)->GetObjectField(jni, object, field) : NULL;
    (*jni)->DeleteLocalRef(jni, object);
    return next;
}

jfieldID jni_field_id(JNIEnv *jni, const char *slashed_name, const char *field_name, const char *signature)
{
    jclass holder = (*jni)->FindClass(jni, slashed_name);
    jfieldID field = holder ? (*jni)->GetFieldID(jni, holder, field_name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return field;
}

size_t jni_field_offset(JNIEnv *jni, const char *dotted_name, const char *field_name)
{
    jobject unsafe = get_unsafe(jni);
    jmethodID ask = jni_method_id(jni, UNSAFE, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J");
    jclass holder = jni_find_class(jni, dotted_name);
    jstring name = (*jni)->NewStringUTF(jni, field_name);
    jlong offset = 0;
    if (!jni_threw(jni) && unsafe && ask && holder && name)
        offset = (*jni)->CallLongMethod(jni, unsafe, ask, holder, name);
    if (jni_threw(jni))
        offset = 0;
    (*jni)->DeleteLocalRef(jni, name);
    (*jni)->DeleteLocalRef(jni, holder);
    (*jni)->DeleteGlobalRef(jni, unsafe);
    return (size_t)offset;
}

jmethodID jni_method_id(JNIEnv *jni, const char *dotted_name, const char *method_name, const char *signature)
{
    jclass holder = jni_find_class(jni, dotted_name);
    jmethodID method = holder ? (*jni)->GetMethodID(jni, holder, method_name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return method;
}

bool jni_register_native(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void))
{
    JNINativeMethod method = {name, signature, (void *)(uintptr_t)function};
    return type && (*jni)->RegisterNatives(jni, type, &method, 1) == JNI_OK;
}

/* Calls the native method behind Thread.getAllStackTraces, which takes no stacks and needs no safepoint. JDK
 * 19 renamed it. NULL on failure. */
static jobjectArray all_threads_by_jni(JNIEnv *jni)
{
    const char *signature = "()[Ljava/lang/Thread;";
    jclass type = (*jni)->FindClass(jni, "java/lang/Thread");
    if (jni_threw(jni))
        return NULL;
    jmethodID list = (*jni)->GetStaticMethodID(jni, type, "getAllThreads", signature);
    if (jni_threw(jni))
        list = (*jni)->GetStaticMethodID(jni, type, "getThreads", signature);
    if (jni_threw(jni))
        return NULL;
    jobjectArray all = (*jni)->CallStaticObjectMethod(jni, type, list);
    return jni_threw(jni) ? NULL : all;
}

static bool each_thread_by_jni(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context),
                               void *context, struct error *err)
{
    if (!jni_push_frame(jni, 12))
        return fail(err, "out of memory");
    jobjectArray all = all_threads_by_jni(jni);
    jsize count = all ? (*jni)->GetArrayLength(jni, all) : 0;
    for (jsize i = 0; i < count; i++) {
        jthread thread = (*jni)->GetObjectArrayElement(jni, all, i);
        visit(jni, thread, context);
        (*jni)->DeleteLocalRef(jni, thread);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    if (count == 0)
        return fail(err, "the JVM did not list its threads; its heap may be full");
    return true;
}

bool jni_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context), void *context,
                     struct error *err)
{
    if (!jvm_env.jvmti)
        return each_thread_by_jni(jni, visit, context, err);
    jint count = 0;
    jthread *all = NULL;
    if (!jvmti_check((*jvm_env.jvmti)->GetAllThreads(jvm_env.jvmti, &count, &all), "list its threads", err))
        return false;
    jni_ensure_capacity(jni, count);
    /* The visits get a frame of their own, since -Xcheck:jni counts the frame's references at every call. */
    bool framed = jni_push_frame(jni, 8);
    for (jint i = 0; framed && i < count; i++)
        visit(jni, all[i], context);
    if (framed)
        (*jni)->PopLocalFrame(jni, NULL);
    for (jint i = 0; i < count; i++)
        (*jni)->DeleteLocalRef(jni, all[i]);
    jvmti_deallocate(all);
    if (!framed)
        return fail(err, "out of memory");
    return true;
}
