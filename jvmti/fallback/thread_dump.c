#include "jvmti/fallback/thread_dump.h"

#include <string.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/method_cache.h"

enum { FIRST_JDK_WITH_SAFE_METHOD_IDS = 24, LINE_OF_NATIVE_METHOD = -2 };

static jclass thread_class;
static jmethodID dump_threads;
static jobject runtime;
static jmethodID max_memory, total_memory, free_memory;
static jfieldID class_field, method_field, file_field, line_field; /* of StackTraceElement */

bool thread_dump_is_needed(void)
{
    return jvm_env.jdk_version < FIRST_JDK_WITH_SAFE_METHOD_IDS;
}

/* Each frame of a dump leaks a handle (JDK-8273902) until 17.0.2. */
static bool dumps_leak(void)
{
    return jvm_env.jdk_version == 16 || strstr(jvm_env.version, " 17+") ||
           strstr(jvm_env.version, " 17.0.1+");
}

static bool find_members(JNIEnv *jni)
{
    const char *element = "java/lang/StackTraceElement";
    const struct jni_field fields[] = {{&class_field, element, "declaringClass", "Ljava/lang/String;"},
                                       {&method_field, element, "methodName", "Ljava/lang/String;"},
                                       {&file_field, element, "fileName", "Ljava/lang/String;"},
                                       {&line_field, element, "lineNumber", "I"},
                                       {NULL}};
    if (!jni_field_ids(jni, fields) || !jni_cache_class(jni, &thread_class, "java.lang.Thread"))
        return false;
    dump_threads = (*jni)->GetStaticMethodID(jni, thread_class, "dumpThreads",
                                             "([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;");
    if (jni_threw(jni))
        return false;
    max_memory = jni_method_id(jni, "java.lang.Runtime", "maxMemory", "()J");
    total_memory = jni_method_id(jni, "java.lang.Runtime", "totalMemory", "()J");
    free_memory = jni_method_id(jni, "java.lang.Runtime", "freeMemory", "()J");
    if (!max_memory || !total_memory || !free_memory)
        return false;
    runtime = jni_static_object(jni, "java.lang.Runtime", "currentRuntime", "Ljava/lang/Runtime;");
    return runtime != NULL;
}

bool thread_dump_prepare(JNIEnv *jni, struct error *err)
{
    if (dumps_leak())
        return fail(err, "%s has no safe way to take stacks for the fallback; use JDK 17.0.2 or later",
                    jvm_env.version);
    if (!runtime && !find_members(jni))
        return fail(err,
                    "the fallback cannot take thread dumps: the heap is full, or the JDK lacks a member");
    return true;
}

static jlong runtime_bytes(JNIEnv *jni, jmethodID method)
{
    jlong bytes = (*jni)->CallLongMethod(jni, runtime, method);
    return jni_threw(jni) ? 0 : bytes;
}

/* A dump is made in the Java heap, at about 50 bytes a frame. In a full heap it would cause full GCs, and an
 * OutOfMemoryError that may end the JVM. */
static bool heap_has_room(JNIEnv *jni, unsigned threads)
{
    const jlong bytes_for_each = 64 << 10; /* over 1,000 frames */
    const jlong min_room_bytes = (4 << 20) + threads * bytes_for_each;
    const jlong min_room_percent = 5;
    jlong max_bytes = runtime_bytes(jni, max_memory);
    jlong room_bytes = max_bytes - runtime_bytes(jni, total_memory) + runtime_bytes(jni, free_memory);
    return room_bytes >= min_room_bytes && room_bytes >= max_bytes / 100 * min_room_percent;
}

jobjectArray thread_dump_take(JNIEnv *jni, const jthread *threads, unsigned count)
{
    if (!heap_has_room(jni, count))
        return NULL;
    jobjectArray list = (*jni)->NewObjectArray(jni, (jsize)count, thread_class, NULL);
    if (jni_threw(jni))
        return NULL;
    for (unsigned i = 0; i < count; i++) {
        (*jni)->SetObjectArrayElement(jni, list, (jsize)i, threads[i]);
        if (jni_threw(jni))
            return NULL;
    }
    jobjectArray traces = (*jni)->CallStaticObjectMethod(jni, thread_class, dump_threads, list);
    return jni_threw(jni) ? NULL : traces;
}

enum { CLASS, METHOD, FILE_NAME, TEXT_COUNT };

/* The contents of a StackTraceElement. */
struct element {
    jstring strings[TEXT_COUNT];
    const char *texts[TEXT_COUNT]; /* "" for a null string */
    jint line;
};

/* False if memory is short. Call release_element in either case. */
static bool read_element(JNIEnv *jni, jobjectArray trace, jsize index, struct element *element)
{
    const jfieldID fields[TEXT_COUNT] = {class_field, method_field, file_field};
    *element = (struct element){0};
    jobject object = (*jni)->GetObjectArrayElement(jni, trace, index);
    if (jni_threw(jni) || !object)
        return false;
    element->line = (*jni)->GetIntField(jni, object, line_field);
    bool is_whole = true;
    for (int i = 0; i < TEXT_COUNT && is_whole; i++) {
        jstring string = (*jni)->GetObjectField(jni, object, fields[i]);
        element->strings[i] = string;
        element->texts[i] = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : "";
        is_whole = !jni_threw(jni) && element->texts[i];
    }
    (*jni)->DeleteLocalRef(jni, object);
    return is_whole;
}

static void release_element(JNIEnv *jni, const struct element *element)
{
    for (int i = 0; i < TEXT_COUNT; i++) {
        if (element->strings[i] && element->texts[i])
            (*jni)->ReleaseStringUTFChars(jni, element->strings[i], element->texts[i]);
        (*jni)->DeleteLocalRef(jni, element->strings[i]);
    }
}

enum jvm_walk_result thread_dump_name_frame(JNIEnv *jni, jobjectArray trace, jsize index,
                                            struct jvm_frame *frame)
{
    struct element element;
    enum jvm_walk_result result = JVM_NO_MEMORY;
    if (read_element(jni, trace, index, &element))
        result = method_cache_add_names(element.texts[CLASS], element.texts[METHOD], element.texts[FILE_NAME],
                                        element.line > 0 ? element.line : 0, frame);
    release_element(jni, &element);
    return result;
}

/* The state of a thread in this native method, or 0 if it is none of the JVM's waits. The method's name may
 * go on, as in "sleep0". */
static jint state_of_wait(const struct element *top)
{
    static const struct {
        const char *class_name;
        const char *method;
        jint state;
    } WAITS[] = {
        {"java.lang.Thread", "sleep", JVMTI_THREAD_STATE_SLEEPING},
        {"java.lang.Object", "wait", JVMTI_THREAD_STATE_IN_OBJECT_WAIT},
        {"sun.misc.Unsafe", "park", JVMTI_THREAD_STATE_PARKED},
        {"jdk.internal.misc.Unsafe", "park", JVMTI_THREAD_STATE_PARKED},
    };
    for (size_t i = 0; i < sizeof WAITS / sizeof *WAITS; i++)
        if (strcmp(top->texts[CLASS], WAITS[i].class_name) == 0 &&
            strncmp(top->texts[METHOD], WAITS[i].method, strlen(WAITS[i].method)) == 0)
            return WAITS[i].state;
    return 0;
}

jint thread_dump_state(JNIEnv *jni, jobjectArray trace, jint before, jint after, bool *in_java_method)
{
    struct element top;
    bool is_native = read_element(jni, trace, 0, &top) && top.line == LINE_OF_NATIVE_METHOD;
    jint wait = is_native ? state_of_wait(&top) : 0;
    release_element(jni, &top);
    *in_java_method = !is_native;
    if (wait == JVMTI_THREAD_STATE_SLEEPING || wait == JVMTI_THREAD_STATE_PARKED)
        return wait;
    /* Object.wait ends by entering its monitor again. */
    jint blocked = before & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
    if (wait || !is_native)
        return wait | blocked;
    return (before & after & blocked) | ((before | after) & JVMTI_THREAD_STATE_IN_NATIVE);
}
