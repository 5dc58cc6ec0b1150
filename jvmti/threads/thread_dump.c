/* Implements jvm_print_thread_names, with JNI only. Asking for JVMTI would make virtual threads slower for
 * the rest of the JVM's life. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "jvmti/env/agent_threads.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/jvm.h"
#include "jvmti/vthread/containers.h"

struct name_printer {
    FILE *out;
    jfieldID name;
    bool is_complete;
    struct error *err; /* set if it is not complete */
};

/* bytes is NULL if memory was short. */
static void print(struct name_printer *printer, const char *bytes)
{
    char *name = bytes ? text_from_java(bytes, strlen(bytes)) : NULL;
    if (!name)
        printer->is_complete = fail(printer->err, "out of memory");
    else if (fwrite(name, strlen(name) + 1, 1, printer->out) != 1)
        printer->is_complete = fail_errno(printer->err, "cannot write the names");
    free(name);
}

static void print_name(JNIEnv *jni, jthread thread, struct name_printer *printer, const char *if_empty)
{
    jstring string = (*jni)->GetObjectField(jni, thread, printer->name);
    if (!string) /* the thread is still attaching */
        return;
    const char *bytes = (*jni)->GetStringUTFChars(jni, string, NULL);
    (*jni)->ExceptionClear(jni);
    print(printer, bytes && !*bytes ? if_empty : bytes);
    if (bytes)
        (*jni)->ReleaseStringUTFChars(jni, string, bytes);
    (*jni)->DeleteLocalRef(jni, string);
}

/* The agent has no threads before jvm_init, which sets thread_address. */
static bool belongs_to_agent(JNIEnv *jni, jthread thread)
{
    if (!jvm_env.thread_address)
        return false;
    uintptr_t id = (uintptr_t)(*jni)->GetLongField(jni, thread, jvm_env.thread_address);
    return is_agent_thread(&(struct jvm_thread){.id = id});
}

static void print_platform_name(JNIEnv *jni, jthread thread, void *printer)
{
    if (!belongs_to_agent(jni, thread))
        print_name(jni, thread, printer, "");
}

static void print_virtual_name(void *printer, JNIEnv *jni, jthread thread, double weight)
{
    (void)weight;
    print_name(jni, thread, printer, JVM_UNNAMED);
}

static void print_virtual_names(JNIEnv *jni, struct name_printer *printer)
{
    jclass type = jni_find_class(jni, "java.lang.VirtualThread");
    if (type && jni_class_is_initialised(type) && containers_init(jni))
        containers_visit_all(jni,
                             &(struct container_visitor){.context = printer, .visit = print_virtual_name});
    (*jni)->DeleteLocalRef(jni, type);
}

bool jvm_print_thread_names(void *java_vm, FILE *out, struct error *err)
{
    jvm_env.vm = java_vm;
    JNIEnv *jni = current_jni();
    struct name_printer printer = {.out = out, .is_complete = true, .err = err};
    printer.name = jni_field_id(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    if (!printer.name)
        return fail(err, "cannot read the names of this JVM's threads; wallprof needs HotSpot 8 or later");
    if (!jni_each_thread(jni, print_platform_name, &printer, err))
        return false;
    print_virtual_names(jni, &printer);
    return printer.is_complete;
}
