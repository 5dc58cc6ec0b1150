/* Implements jvm_init and jvm_poll: finds out what kind of JVM this is, and sets up the rest of jvmti/ for
 * it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jvmti/connect.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/features.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/jvm.h"
#include "jvmti/threads/thread_events.h"
#include "jvmti/walker_check.h"

static struct error fallback_cause;

static void read_property(const char *name, char *out, size_t size)
{
    char *value = NULL;
    if ((*jvm_env.jvmti)->GetSystemProperty(jvm_env.jvmti, name, &value) != JVMTI_ERROR_NONE)
        value = NULL;
    snprintf(out, size, "%s", value ? value : "");
    jvmti_deallocate(value);
}

/* Sets jvm_env.version, and returns the JDK's feature version. */
static int read_version(void)
{
    char name[sizeof jvm_env.version / 2];
    char release[sizeof jvm_env.version / 2];
    read_property("java.vm.name", name, sizeof name);
    read_property("java.vm.version", release, sizeof release);
    snprintf(jvm_env.version, sizeof jvm_env.version, "%s %s", name, release);
    read_property("java.vm.specification.version", release, sizeof release);
    return (int)strtol(strncmp(release, "1.", 2) == 0 ? release + 2 : release, NULL, 10);
}

/* Finds how to get from a Thread to its JavaThread and JNIEnv, with the calling thread as the example. */
static bool find_thread_fields(JNIEnv *jni)
{
    jvm_env.thread_name = jni_field_id(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    jvm_env.thread_address = jni_field_id(jni, "java/lang/Thread", "eetop", "J");
    if (!jvm_env.thread_name || !jvm_env.thread_address)
        return false;
    jthread current = NULL;
    if ((*jvm_env.jvmti)->GetCurrentThread(jvm_env.jvmti, &current) != JVMTI_ERROR_NONE || !current)
        return false;
    uintptr_t id = (uintptr_t)(*jni)->GetLongField(jni, current, jvm_env.thread_address);
    (*jni)->DeleteLocalRef(jni, current);
    jvm_env.jni_in_thread = (uintptr_t)jni - id;
    return id != 0;
}

/* Finds the pthread key that holds the current JavaThread. The signal handler needs it, because GetEnv and
 * the JVM's thread-local variables may call malloc. */
static bool find_thread_key(JNIEnv *jni, struct error *err)
{
    uintptr_t id = (uintptr_t)jni - jvm_env.jni_in_thread;
    long key_count = sysconf(_SC_THREAD_KEYS_MAX); /* musl has fewer than glibc, and checks no key */
    for (pthread_key_t key = 0; key < key_count; key++) {
        if ((uintptr_t)pthread_getspecific(key) == id) {
            jvm_env.current_thread_key = key;
            return true;
        }
    }
    return fail(err, "the JVM keeps its threads under no pthread key");
}

static void find_system_group(JNIEnv *jni)
{
    jint count = 0;
    jthreadGroup *groups = NULL;
    if ((*jvm_env.jvmti)->GetTopThreadGroups(jvm_env.jvmti, &count, &groups) != JVMTI_ERROR_NONE)
        return;
    jvm_env.system_group = count > 0 ? (*jni)->NewGlobalRef(jni, groups[0]) : NULL;
    for (jint i = 0; i < count; i++)
        (*jni)->DeleteLocalRef(jni, groups[i]);
    jvmti_deallocate(groups);
}

/* Without DebugNonSafepoints, compiled code records its position only at safepoints, so inlined methods are
 * lost. The flag changes no generated instruction. A value that the user has set is left alone. */
static void enable_debug_non_safepoints(void)
{
    bool is_default = false;
    bool *flag = connect_open_libjvm() ? vm_flag("DebugNonSafepoints", &is_default) : NULL;
    bool covers_all_code = flag && (*flag || (is_default && jvm_env.starting));
    jvm_env.inlining_is_approximate = !covers_all_code;
    if (flag && is_default)
        *flag = true;
}

static bool has_compiler(void)
{
    char info[100];
    read_property("java.vm.info", info, sizeof info);
    return !strstr(info, "interpreted mode");
}

/* Chooses the stack walker, by setting layout.jdk, or else the fallback, by setting fallback_cause. Returns
 * whether the choice is final. */
static bool choose_walker(JNIEnv *jni)
{
    if (!connect_open_libjvm()) {
        fail(&fallback_cause, "the JVM does not export gHotSpotVMStructs");
        return true;
    }
    connect_prepare_safe_read();
    jvm_env.knows_tids = layout_init_thread_ids(&fallback_cause);
    if (!jvm_env.knows_tids)
        return true;
    if (!find_thread_key(jni, &fallback_cause))
        return true;
    if (!layout_init_walker(jvm_env.jdk_version, &fallback_cause))
        return true;
    if (layout.jdk->tested)
        return true;
    /* On a JDK that we have not tested, use the walker only if its stacks agree with JVMTI's. */
    enum walker_check_result result = walker_check(jni, has_compiler(), &fallback_cause);
    if (result != WALKER_AGREES)
        layout.jdk = NULL;
    return result != WALKER_UNCHECKED;
}

const char *jvm_fallback_cause(void)
{
    return fallback_cause.message;
}

bool jvm_init(struct error *err)
{
    static bool knows_threads;
    static bool has_chosen;
    JNIEnv *jni = current_jni();
    if (!knows_threads) {
        jvm_env.jdk_version = read_version();
        if (!find_thread_fields(jni))
            return fail(err, "cannot find the threads of %s; wallprof needs HotSpot 8 or later",
                        jvm_env.version);
        knows_threads = true;
        enable_debug_non_safepoints();
    }
    /* A recording keeps the walker or the fallback from start to end. */
    if (!has_chosen && !thread_events_have_listener())
        has_chosen = choose_walker(jni);
    if (!jvm_env.system_group)
        find_system_group(jni);
    features_prepare(jni);
    return true;
}

int64_t jvm_poll(void)
{
    JNIEnv *jni = current_jni();
    features_poll(jni);
    zgc_heal_poll(jni);
    return thread_events_poll(jni);
}
