#include "jvmti/hotspot/zgc_heal.h"

#include <stdatomic.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vthread.h"

static _Atomic bool requested;

static void load_and_drop(JNIEnv *jni, jobject object, jfieldID first, jfieldID second)
{
    (*jni)->DeleteLocalRef(jni, jni_follow_field(jni, (*jni)->GetObjectField(jni, object, first), second));
}

void zgc_heal_vthread(JNIEnv *jni, jthread thread)
{
    if (!(*jni)->IsInstanceOf(jni, thread, vthread_layout.thread_mirror))
        return;
    load_and_drop(jni, thread, jvm_env.thread_name, vthread_layout.bytes);
    load_and_drop(jni, thread, vthread_layout.carrier, vthread_layout.running);
    jobject continuation = (*jni)->GetObjectField(jni, thread, vthread_layout.continuation);
    load_and_drop(jni, continuation, vthread_layout.target, vthread_layout.runner_thread);
    jobject chunk = jni_follow_field(jni, continuation, vthread_layout.tail);
    while (chunk)
        chunk = jni_follow_field(jni, chunk, vthread_layout.parent);
}

bool zgc_vthread_is_healed(const struct jvm_thread *thread)
{
    uintptr_t object = thread->virtual.object;
    return heap_object_field(heap_object_field(object, jvm_env.thread_name), vthread_layout.bytes) !=
               OOP_NEEDS_BARRIER &&
           heap_object_field(
               heap_object_field(heap_object_field(object, vthread_layout.continuation), vthread_layout.tail),
               vthread_layout.parent) != OOP_NEEDS_BARRIER;
}

void zgc_heal_lock(JNIEnv *jni, jthread thread)
{
    if (!jvm_can_read_locks() || !heap.zgc_bad_mask_at)
        return;
    jobject blocker = (*jni)->GetObjectField(jni, thread, lock_layout.blocker_field);
    jthread owner = NULL;
    if (blocker && (*jni)->IsInstanceOf(jni, blocker, lock_layout.ownable_mirror))
        owner = (*jni)->GetObjectField(jni, blocker, lock_layout.owner_field);
    if (owner && vthreads_enabled)
        zgc_heal_vthread(jni, owner);
    (*jni)->DeleteLocalRef(jni, owner);
    (*jni)->DeleteLocalRef(jni, blocker);
}

static void heal_lock_of(JNIEnv *jni, jthread thread, void *unused)
{
    (void)unused;
    zgc_heal_lock(jni, thread);
}

void zgc_heal_request(void)
{
    requested = true;
}

void zgc_heal_poll(JNIEnv *jni)
{
    struct error unused;
    if (atomic_exchange(&requested, false))
        jni_each_thread(jni, heal_lock_of, NULL, &unused);
}
