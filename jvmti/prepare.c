/* Learns what kind of JVM this is, and sets up the other files of this folder for it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "jvmti/call_trace.h"
#include "jvmti/exit_hook.h"
#include "jvmti/heap.h"
#include "jvmti/hotspot.h"
#include "jvmti/jvm.h"
#include "jvmti/layout.h"
#include "jvmti/locks.h"
#include "jvmti/rename_hook.h"
#include "jvmti/threads.h"
#include "jvmti/virtual/virtual.h"
#include "jvmti/vm_structs.h"

static char version[200];
static bool inlining_is_approximate;

static void read_property(const char *name, char *out, size_t size)
{
    char *value = NULL;
    if ((*hotspot.jvmti)->GetSystemProperty(hotspot.jvmti, name, &value) != JVMTI_ERROR_NONE)
        value = NULL;
    snprintf(out, size, "%s", value ? value : "");
    hotspot_release(value);
}

/* Returns the JDK's feature version. */
static int learn_version(void)
{
    char name[sizeof version / 2];
    char release[sizeof version / 2];
    read_property("java.vm.name", name, sizeof name);
    read_property("java.vm.version", release, sizeof release);
    snprintf(version, sizeof version, "%s %s", name, release);
    read_property("java.vm.specification.version", release, sizeof release);
    return (int)strtol(strncmp(release, "1.", 2) == 0 ? release + 2 : release, NULL, 10);
}

const char *jvm_version(void)
{
    return version;
}

/* Learns from the calling thread how to get from a Thread to its JavaThread and JNIEnv, and how a signal
 * handler can tell its own JavaThread: GetEnv and the JVM's thread-local variables may call malloc. */
static bool learn_current_thread(JNIEnv *jni)
{
    hotspot.thread_name = hotspot_field(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    hotspot.thread_address = hotspot_field(jni, "java/lang/Thread", "eetop", "J");
    if (!hotspot.thread_name || !hotspot.thread_address)
        return false;
    jthread current = NULL;
    if ((*hotspot.jvmti)->GetCurrentThread(hotspot.jvmti, &current) != JVMTI_ERROR_NONE || !current)
        return false;
    uintptr_t id = (uintptr_t)(*jni)->GetLongField(jni, current, hotspot.thread_address);
    (*jni)->DeleteLocalRef(jni, current);
    hotspot.jni_in_thread = (uintptr_t)jni - id;
    for (pthread_key_t key = 0; id && key < PTHREAD_KEYS_MAX; key++) {
        if ((uintptr_t)pthread_getspecific(key) == id) {
            hotspot.current_thread_key = key;
            return true;
        }
    }
    return false;
}

static void learn_system_group(JNIEnv *jni)
{
    jint count = 0;
    jthreadGroup *groups = NULL;
    if ((*hotspot.jvmti)->GetTopThreadGroups(hotspot.jvmti, &count, &groups) != JVMTI_ERROR_NONE)
        return;
    hotspot.system_group = count > 0 ? (*jni)->NewGlobalRef(jni, groups[0]) : NULL;
    for (jint i = 0; i < count; i++)
        (*jni)->DeleteLocalRef(jni, groups[i]);
    hotspot_release(groups);
}

/* Without this flag, compiled code can be placed only at its safepoints, so inlined methods are lost. It
 * changes no generated instruction. */
static void ask_for_debug_data(void)
{
    bool is_default = false;
    bool *flag = vm_flag("DebugNonSafepoints", &is_default);
    inlining_is_approximate = !flag || (!*flag && !(is_default && hotspot.starting));
    if (flag && is_default)
        *flag = true;
}

bool jvm_inlining_is_approximate(void)
{
    return inlining_is_approximate;
}

bool jvm_prepare(struct error *err)
{
    static bool prepared;
    if (prepared)
        return true;
    JNIEnv *jni = hotspot_jni();
    int jdk_version = learn_version();
    if (!hotspot_open_libjvm() || !layout_learn_ids(err) || !learn_current_thread(jni))
        return fail(err, "cannot find the threads of %s; wallprof needs HotSpot 8 or later", version);
    struct error missing;
    if (!layout_learn_walker(jdk_version, &missing)) {
        if (!call_trace_prepare(err))
            return false;
        log_message("the layout of %s is not known, so every matching thread is signalled for "
                    "AsyncGetCallTrace: sleepers are woken, and the cost is higher",
                    version);
    }
    hotspot_prepare_to_peek();
    bool reads_heap = heap_learn(jni, &missing);
    if (layout.jdk && !(reads_heap && locks_learn(jni, &missing)))
        log_message("cannot read the objects of %s, so lock owners and virtual threads are not shown",
                    version);
    if (reads_heap && jdk_version >= 19)
        virtual_prepare(jni, &missing);
    learn_system_group(jni);
    ask_for_debug_data();
    if (!rename_hook_install(jni))
        log_message("cannot hook Thread.setName, so renames are seen up to a second late");
    exit_hook_install(jni, hotspot_exiting);
    prepared = true;
    return true;
}

int64_t jvm_poll(void)
{
    JNIEnv *jni = hotspot_jni();
    locks_poll(jni);
    int64_t names_ns = threads_poll(jni);
    if (layout.jdk)
        return names_ns;
    int64_t methods_ns = call_trace_poll(jni);
    return methods_ns < names_ns ? methods_ns : names_ns;
}
