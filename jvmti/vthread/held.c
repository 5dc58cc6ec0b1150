/* Holds virtual threads from one pass to the next. */
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/vthread/select.h"

struct jvm_virtual_ref *jvm_virtual_hold(void)
{
    JNIEnv *jni = current_jni();
    return (struct jvm_virtual_ref *)(*jni)->NewGlobalRef(jni, vthread_visited());
}

void jvm_virtual_release(struct jvm_virtual_ref *ref)
{
    if (!ref)
        return;
    JNIEnv *jni = current_jni();
    (*jni)->DeleteGlobalRef(jni, (jobject)ref);
}

enum jvm_lookup_result jvm_virtual_check(struct jvm_virtual_ref *ref, struct jvm_thread *thread)
{
    JNIEnv *jni = current_jni();
    if (!ref)
        return JVM_NONE;
    uint32_t state = (uint32_t)(*jni)->GetIntField(jni, (jobject)ref, vthread_layout.state);
    if (vthread_layout.activity_of_state[state % VTHREAD_STATES] == JVM_RUNNABLE) /* it is not alive */
        return JVM_NONE;
    if (!thread)
        return JVM_FOUND;
    jthread local = (*jni)->NewLocalRef(jni, (jobject)ref);
    struct jvm_thread found;
    bool is_found = local && vthread_resolve(jni, local, &found);
    (*jni)->DeleteLocalRef(jni, local);
    if (!is_found)
        return JVM_GC_ACTIVE;
    *thread = found;
    return JVM_FOUND;
}

/* The address of HotSpot's counter, which Thread.ThreadIdentifiers adds to with Unsafe. 0 if it is not found.
 */
static uintptr_t find_counter(JNIEnv *jni)
{
    jclass type = jni_find_class(jni, "java.lang.Thread");
    jmethodID method = type ? (*jni)->GetStaticMethodID(jni, type, "getNextThreadIdOffset", "()J") : NULL;
    jlong address = method ? (*jni)->CallStaticLongMethod(jni, type, method) : 0;
    bool has_thrown = jni_threw(jni);
    (*jni)->DeleteLocalRef(jni, type);
    return has_thrown ? 0 : (uintptr_t)address;
}

int64_t jvm_virtual_next_serial(void)
{
    static bool has_searched;
    static uintptr_t counter;
    if (!has_searched)
        counter = find_counter(current_jni());
    has_searched = true;
    return counter ? (int64_t)safe_read_word(counter) : 0;
}
