#include "jvmti/features.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "jvmti/connect.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/exit_hook.h"
#include "jvmti/hotspot/heap_layout.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/lock_layout.h"
#include "jvmti/hotspot/vthread_layout.h"
#include "jvmti/jvm.h"
#include "jvmti/process_exit.h"
#include "jvmti/threads/rename_hook.h"
#include "jvmti/unwind/native_call.h"

static _Atomic unsigned missing = (1U << JVM_FEATURE_COUNT) - 1;
static struct error causes[JVM_FEATURE_COUNT];
static int64_t retry_ns;
static int64_t retry_delay_ns;

static bool prepare_lock_owners(JNIEnv *jni, struct error *err)
{
    if (!layout.jdk)
        return fail(err, "the fallback does not read objects");
    if (!heap_layout_init(jni, err))
        return false;
    return lock_layout_init(jni, err);
}

static bool prepare_virtual_threads(JNIEnv *jni, struct error *err)
{
    if (jvm_env.jdk_version < 19)
        return true;
    if (!jvm_can_read_locks()) /* reading virtual threads needs all that lock owners need */
        return fail(err, "%s", causes[JVM_LOCK_OWNERS].message);
    return vthread_class_init(jni, err);
}

static bool prepare_descriptors(JNIEnv *jni, struct error *err)
{
    if (!jvm_can_read_locks()) /* it too reads objects */
        return fail(err, "%s", causes[JVM_LOCK_OWNERS].message);
    return native_call_init(jni, err);
}

static bool prepare_exit_hook(JNIEnv *jni, struct error *err)
{
    if (!process_exit_watch(connect_report_exit, err))
        return false;
    return exit_hook_install(jni, connect_report_exit, err);
}

static bool (*const steps[JVM_FEATURE_COUNT])(JNIEnv *jni, struct error *err) = {
    [JVM_LOCK_OWNERS] = prepare_lock_owners, [JVM_VIRTUAL_THREADS] = prepare_virtual_threads,
    [JVM_DESCRIPTORS] = prepare_descriptors, [JVM_RENAME_HOOK] = rename_hook_install,
    [JVM_EXIT_HOOK] = prepare_exit_hook,
};

static void try_missing(JNIEnv *jni, int64_t next_delay_ns)
{
    for (unsigned feature = 0; feature < JVM_FEATURE_COUNT; feature++) {
        struct error cause;
        if (!(missing & 1U << feature))
            continue;
        if (steps[feature](jni, &cause))
            missing &= ~(1U << feature);
        else
            causes[feature] = cause;
    }
    retry_delay_ns = next_delay_ns;
    retry_ns = monotonic_ns() + next_delay_ns;
}

void features_prepare(JNIEnv *jni)
{
    try_missing(jni, NS_PER_S);
}

/* The delay doubles after each attempt, because with a full heap each attempt can cause a collection. */
void features_poll(JNIEnv *jni)
{
    const int64_t longest_delay_ns = 64 * NS_PER_S;
    if (missing && monotonic_ns() >= retry_ns)
        try_missing(jni, earlier_of(2 * retry_delay_ns, longest_delay_ns));
}

unsigned jvm_missing_features(void)
{
    return missing;
}

const char *jvm_why_missing(enum jvm_feature feature)
{
    return causes[feature].message;
}
