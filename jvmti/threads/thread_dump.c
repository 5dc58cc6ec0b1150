/* Lists thread names with plain JNI. Asking for JVMTI would make virtual threads slower for the JVM's life.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "jvmti/env/agent_threads.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/jvm.h"
#include "jvmti/vthread/containers.h"

struct printer {
    FILE *out;
    jfieldID name;
    bool whole;
    struct error *err; /* why not */
};

/* bytes is NULL if memory was short. */
static void print(struct printer *printer, const char *bytes)
{
    char *name = bytes ? text_from_java(bytes, strlen(bytes)) : NULL;
    if (!name)
        printer->whole = fail(printer->err, "out of memory");
    else if (fwrite(name, strlen(name) + 1, 1, printer->out) != 1)
        printer->whole = fail_errno(printer->err, "cannot write the names");
    free(name);
}

static void print_name(JNIEnv *jni, jthread thread, struct printer *printer, const char *if_empty)
{
    jstring string = (*jni)->GetObjectField(jni, thread, printer->name);
    if (!string) /* it is still attaching */
        return;
    const char *bytes = (*jni)->GetStringUTFChars(jni, string, NULL);
    (*jni)->ExceptionClear(jni);
    print(printer, bytes && !*bytes ? if_empty : bytes);
    if (bytes)
        (*jni)->ReleaseStringUTFChars(jni, string, bytes);
    (*jni)->DeleteLocalRef(jni, string);
}

/* The agent has threads only after jvm_init, which finds that field. */
static bool is_own(JNIEnv *jni, jthread thread)
{
    if (!jvm_env.thread_address)
        return false;
    uintptr_t id = (uintptr_t)(*jni)->GetLongField(jni, thread, jvm_env.thread_address);
    return is_agent_thread(&(struct jvm_thread){.id = id});
}

static void print_platform_name(JNIEnv *jni, jthread thread, void *printer)
{
    if (!is_own(jni, thread))
        print_name(jni, thread, printer, "");
}

static void print_virtual_name(void *printer, JNIEnv *jni, jthread thread, double weight)
{
    (void)weight;
    print_name(jni, thread, printer, JVM_UNNAMED);
}

static void print_virtual_names(JNIEnv *jni, struct printer *printer)
{
    jclass type = jni_find_class(jni, "java.lang.VirtualThread");
    if (type && jni_class_is_initialised(type) && containers_learn(jni))
        containers_visit_all(jni, &(struct container_visitor){printer, print_virtual_name});
    (*jni)->DeleteLocalRef(jni, type);
}

bool jvm_print_thread_names(void *java_vm, FILE *out, struct error *err)
{
    jvm_env.vm = java_vm;
    JNIEnv *jni = current_jni();
    struct printer printer = {.out = out, .whole = true, .err = err};
    printer.name = jni_field_id(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    if (!printer.name)
        return fail(err, "cannot read the names of this JVM's threads; wallprof needs HotSpot 8 or later");
    if (!jni_each_thread(jni, print_platform_name, &printer, err))
        return false;
    print_virtual_names(jni, &printer);
    return printer.whole;
}
