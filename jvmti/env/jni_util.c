/* Gets classes, fields and threads through JNI. */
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
        (*jni)->ExceptionClear(jni); /* they exist all the same */
}

/* Not by FindClass, which would initialise it. */
jclass jni_find_class(JNIEnv *jni, const char *name)
{
    if (!jni_push_frame(jni, 4))
        return NULL;
    jclass type = (*jni)->FindClass(jni, "java/lang/Class");
    jmethodID for_name =
        type ? (*jni)->GetStaticMethodID(jni, type, "forName",
                                         "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;")
             : NULL;
    jstring text = for_name ? (*jni)->NewStringUTF(jni, name) : NULL;
    jclass found = text ? (*jni)->CallStaticObjectMethod(jni, type, for_name, text, JNI_FALSE, NULL) : NULL;
    return (*jni)->PopLocalFrame(jni, jni_threw(jni) ? NULL : found);
}

static jobject made_global(JNIEnv *jni, jobject local)
{
    jobject global = (*jni)->NewGlobalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, local);
    return global;
}

bool jni_cache_class(JNIEnv *jni, jclass *kept, const char *name)
{
    if (!*kept)
        *kept = made_global(jni, jni_find_class(jni, name));
    return *kept != NULL;
}

bool jni_define_class(JNIEnv *jni, jclass *kept, const char *name, const char *bytes, size_t size)
{
    if (*kept)
        return true;
    jclass type = (*jni)->DefineClass(jni, name, NULL, (const jbyte *)bytes, (jsize)size);
    if (jni_threw(jni)) /* an earlier attempt may have got as far as defining it */
        type = (*jni)->FindClass(jni, name);
    *kept = jni_threw(jni) ? NULL : made_global(jni, type);
    return *kept != NULL;
}

/* Unsafe answers without initialising the class. This one is there from JDK 9 on. */
static bool unsafe_says_initialised(JNIEnv *jni, jclass type)
{
    const char *name = "jdk.internal.misc.Unsafe";
    jobject unsafe = jni_static_object(jni, name, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    jmethodID ask = jni_method_id(jni, name, "shouldBeInitialized", "(Ljava/lang/Class;)Z");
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

jobject jni_static_object(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = jni_find_class(jni, type);
    jfieldID field = holder ? (*jni)->GetStaticFieldID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    jobject value = field ? made_global(jni, (*jni)->GetStaticObjectField(jni, holder, field)) : NULL;
    (*jni)->DeleteLocalRef(jni, holder);
    return value;
}

bool jni_field_ids(JNIEnv *jni, const struct jni_field *fields)
{
    for (; fields->id; fields++)
        if (!(*fields->id = jni_field_id(jni, fields->type, fields->name, fields->signature)))
            return false;
    return true;
}

jobject jni_follow_field(JNIEnv *jni, jobject object, jfieldID field)
{
    jobject next = object ? (*jni)->GetObjectField(jni, object, field) : NULL;
    (*jni)->DeleteLocalRef(jni, object);
    return next;
}

jfieldID jni_field_id(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = (*jni)->FindClass(jni, type);
    jfieldID field = holder ? (*jni)->GetFieldID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return field;
}

jmethodID jni_method_id(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = jni_find_class(jni, type);
    jmethodID method = holder ? (*jni)->GetMethodID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return method;
}

bool jni_register_native(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void))
{
    JNINativeMethod method = {name, signature, (void *)(uintptr_t)function};
    return type && (*jni)->RegisterNatives(jni, type, &method, 1) == JNI_OK;
}

/* By the native method behind Thread.getAllStackTraces, which takes no stack and needs no safepoint. It was
 * renamed in 19. NULL on failure. */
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
    return count > 0 || fail(err, "the JVM did not list its threads; its heap may be full");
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
    /* In a frame of its own, since -Xcheck:jni counts the frame's references at every call. */
    bool framed = jni_push_frame(jni, 8);
    for (jint i = 0; framed && i < count; i++)
        visit(jni, all[i], context);
    if (framed)
        (*jni)->PopLocalFrame(jni, NULL);
    for (jint i = 0; i < count; i++)
        (*jni)->DeleteLocalRef(jni, all[i]);
    jvmti_deallocate(all);
    return framed || fail(err, "out of memory");
}
