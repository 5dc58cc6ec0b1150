/* Lists thread names with plain JVMTI, so that looking at a JVM installs nothing in it. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "jvmti/hotspot.h"
#include "jvmti/jvm.h"

static bool print_name(JNIEnv *jni, jthread thread, FILE *out)
{
    jvmtiThreadInfo info;
    if ((*hotspot.jvmti)->GetThreadInfo(hotspot.jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return true; /* it has ended */
    char *name = text_from_java(info.name, strlen(info.name));
    bool own = strcmp(info.name, "wallprof") == 0 &&
               (*jni)->IsSameObject(jni, info.thread_group, hotspot.system_group);
    bool printed = own || (name && fwrite(name, strlen(name) + 1, 1, out) == 1);
    free(name);
    hotspot_release(info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    return printed;
}

bool jvm_print_thread_names(FILE *out, struct error *err)
{
    JNIEnv *jni = hotspot_jni();
    jint count = 0;
    jthread *all = NULL;
    if (!hotspot_check((*hotspot.jvmti)->GetAllThreads(hotspot.jvmti, &count, &all), "list its threads", err))
        return false;
    /* In a frame of its own, or -Xcheck:jni would count JVMTI's local references against us. */
    bool framed = (*jni)->PushLocalFrame(jni, 8) == JNI_OK;
    bool printed = framed;
    for (jint i = 0; i < count; i++) {
        printed = printed && print_name(jni, all[i], out);
        (*jni)->DeleteLocalRef(jni, all[i]);
    }
    if (framed)
        (*jni)->PopLocalFrame(jni, NULL);
    else
        (*jni)->ExceptionClear(jni);
    hotspot_release(all);
    return printed || fail(err, "out of memory");
}
