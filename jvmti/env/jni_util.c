/* Gets classes, fields and threads through JNI. */
#include "jvmti/env/jvmti_env.h"

bool hotspot_threw(JNIEnv *jni)
{
    if (!(*jni)->ExceptionCheck(jni))
        return false;
    (*jni)->ExceptionClear(jni);
    return true;
}

bool hotspot_push_frame(JNIEnv *jni, jint capacity)
{
    if ((*jni)->PushLocalFrame(jni, capacity) == JNI_OK)
        return true;
    (*jni)->ExceptionClear(jni);
    return false;
}

void hotspot_admit_locals(JNIEnv *jni, jint count)
{
    enum { USUAL_CAPACITY = 16 };
    if ((*jni)->EnsureLocalCapacity(jni, count + USUAL_CAPACITY) != JNI_OK)
        (*jni)->ExceptionClear(jni); /* they exist all the same */
}

/* Not by FindClass, which would initialise it. */
jclass hotspot_class(JNIEnv *jni, const char *name)
{
    if (!hotspot_push_frame(jni, 4))
        return NULL;
    jclass type = (*jni)->FindClass(jni, "java/lang/Class");
    jmethodID for_name =
        type ? (*jni)->GetStaticMethodID(jni, type, "forName",
                                         "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;")
             : NULL;
    jstring text = for_name ? (*jni)->NewStringUTF(jni, name) : NULL;
    jclass found = text ? (*jni)->CallStaticObjectMethod(jni, type, for_name, text, JNI_FALSE, NULL) : NULL;
    return (*jni)->PopLocalFrame(jni, hotspot_threw(jni) ? NULL : found);
}

static jobject made_global(JNIEnv *jni, jobject local)
{
    jobject global = (*jni)->NewGlobalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, local);
    return global;
}

bool hotspot_keep_class(JNIEnv *jni, jclass *kept, const char *name)
{
    if (!*kept)
        *kept = made_global(jni, hotspot_class(jni, name));
    return *kept != NULL;
}

bool hotspot_define_class(JNIEnv *jni, jclass *kept, const char *name, const char *bytes, size_t size)
{
    if (*kept)
        return true;
    jclass type = (*jni)->DefineClass(jni, name, NULL, (const jbyte *)bytes, (jsize)size);
    if (hotspot_threw(jni)) /* an earlier attempt may have got as far as defining it */
        type = (*jni)->FindClass(jni, name);
    *kept = hotspot_threw(jni) ? NULL : made_global(jni, type);
    return *kept != NULL;
}

/* Unsafe answers without initialising the class. This one is there from JDK 9 on. */
static bool unsafe_says_initialised(JNIEnv *jni, jclass type)
{
    const char *name = "jdk.internal.misc.Unsafe";
    jobject unsafe = hotspot_static(jni, name, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    jmethodID ask = hotspot_method(jni, name, "shouldBeInitialized", "(Ljava/lang/Class;)Z");
    bool is_initialised = unsafe && ask && !(*jni)->CallBooleanMethod(jni, unsafe, ask, type);
    if (hotspot_threw(jni))
        is_initialised = false;
    (*jni)->DeleteGlobalRef(jni, unsafe);
    return is_initialised;
}

bool hotspot_is_initialised(jclass type)
{
    if (!hotspot.jvmti)
        return unsafe_says_initialised(hotspot_jni(), type);
    jint status = 0;
    return (*hotspot.jvmti)->GetClassStatus(hotspot.jvmti, type, &status) == JVMTI_ERROR_NONE &&
           status & JVMTI_CLASS_STATUS_INITIALIZED;
}

jobject hotspot_static(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = hotspot_class(jni, type);
    jfieldID field = holder ? (*jni)->GetStaticFieldID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    jobject value = field ? made_global(jni, (*jni)->GetStaticObjectField(jni, holder, field)) : NULL;
    (*jni)->DeleteLocalRef(jni, holder);
    return value;
}

bool hotspot_fields(JNIEnv *jni, const struct hotspot_field *fields)
{
    for (; fields->id; fields++)
        if (!(*fields->id = hotspot_field(jni, fields->type, fields->name, fields->signature)))
            return false;
    return true;
}

jobject hotspot_step(JNIEnv *jni, jobject object, jfieldID field)
{
    jobject next = object ? (*jni)->GetObjectField(jni, object, field) : NULL;
    (*jni)->DeleteLocalRef(jni, object);
    return next;
}

jfieldID hotspot_field(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = (*jni)->FindClass(jni, type);
    jfieldID field = holder ? (*jni)->GetFieldID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return field;
}

jmethodID hotspot_method(JNIEnv *jni, const char *type, const char *name, const char *signature)
{
    jclass holder = hotspot_class(jni, type);
    jmethodID method = holder ? (*jni)->GetMethodID(jni, holder, name, signature) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, holder);
    return method;
}

bool hotspot_bind(JNIEnv *jni, jclass type, char *name, char *signature, void (*function)(void))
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
    if (hotspot_threw(jni))
        return NULL;
    jmethodID list = (*jni)->GetStaticMethodID(jni, type, "getAllThreads", signature);
    if (hotspot_threw(jni))
        list = (*jni)->GetStaticMethodID(jni, type, "getThreads", signature);
    if (hotspot_threw(jni))
        return NULL;
    jobjectArray all = (*jni)->CallStaticObjectMethod(jni, type, list);
    return hotspot_threw(jni) ? NULL : all;
}

static bool each_thread_by_jni(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context),
                               void *context, struct error *err)
{
    if (!hotspot_push_frame(jni, 12))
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

bool hotspot_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *jni, jthread thread, void *context),
                         void *context, struct error *err)
{
    if (!hotspot.jvmti)
        return each_thread_by_jni(jni, visit, context, err);
    jint count = 0;
    jthread *all = NULL;
    if (!hotspot_check((*hotspot.jvmti)->GetAllThreads(hotspot.jvmti, &count, &all), "list its threads", err))
        return false;
    hotspot_admit_locals(jni, count);
    /* In a frame of its own, since -Xcheck:jni counts the frame's references at every call. */
    bool framed = hotspot_push_frame(jni, 8);
    for (jint i = 0; framed && i < count; i++)
        visit(jni, all[i], context);
    if (framed)
        (*jni)->PopLocalFrame(jni, NULL);
    for (jint i = 0; i < count; i++)
        (*jni)->DeleteLocalRef(jni, all[i]);
    hotspot_release(all);
    return framed || fail(err, "out of memory");
}
