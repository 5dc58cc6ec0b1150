#include "jvmti/env/jvmti_env.h"

#include <unistd.h>

#include "jvmti/jvm.h"

struct jvm_env jvm_env;

const char *jvm_version(void)
{
    return jvm_env.version;
}

bool jvm_inlining_is_approximate(void)
{
    return jvm_env.inlining_is_approximate;
}

JNIEnv *current_jni(void)
{
    void *jni = NULL;
    /* The exit waits only briefly for our threads, and GetEnv fails once the JVM is destroyed. A thread that
     * comes that late blocks forever, as any daemon thread does at its next call into the JVM. */
    while ((*jvm_env.vm)->GetEnv(jvm_env.vm, &jni, JNI_VERSION_1_6) != JNI_OK && jvm_env.is_dead)
        pause();
    return jni;
}

bool jvmti_check(jvmtiError code, const char *what, struct error *err)
{
    if (code == JVMTI_ERROR_NONE)
        return true;
    return fail(err, "the JVM refused to %s (JVMTI error %d)", what, (int)code);
}

bool jvmti_enable_event(jvmtiEvent event, struct error *err)
{
    jvmtiError code = (*jvm_env.jvmti)->SetEventNotificationMode(jvm_env.jvmti, JVMTI_ENABLE, event, NULL);
    return jvmti_check(code, "send events", err);
}

void jvmti_disable_event(jvmtiEvent event)
{
    (*jvm_env.jvmti)->SetEventNotificationMode(jvm_env.jvmti, JVMTI_DISABLE, event, NULL);
}

void jvmti_deallocate(void *memory)
{
    (*jvm_env.jvmti)->Deallocate(jvm_env.jvmti, memory);
}
