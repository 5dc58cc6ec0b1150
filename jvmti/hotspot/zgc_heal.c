#include "jvmti/hotspot/zgc_heal.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/wait_budget.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vthread.h"

static _Atomic bool requested;

/* Loads object.first.second, only for the effect of the load barrier. */
static void heal_path(JNIEnv *jni, jobject object, jfieldID first, jfieldID second)
{
    (*jni)->DeleteLocalRef(jni, jni_follow_field(jni, (*jni)->GetObjectField(jni, object, first), second));
}

void zgc_heal_vthread(JNIEnv *jni, jthread thread)
{
    if (!(*jni)->IsInstanceOf(jni, thread, vthread_layout.thread_mirror))
        return;
    heal_path(jni, thread, jvm_env.thread_name, vthread_layout.bytes);
    heal_path(jni, thread, vthread_layout.carrier, vthread_layout.running);
    jobject continuation = (*jni)->GetObjectField(jni, thread, vthread_layout.continuation);
    heal_path(jni, continuation, vthread_layout.target, vthread_layout.runner_thread);
    jobject chunk = jni_follow_field(jni, continuation, vthread_layout.tail);
    while (chunk)
        chunk = jni_follow_field(jni, chunk, vthread_layout.parent);
}

bool zgc_vthread_is_healed(const struct jvm_thread *thread)
{
    uintptr_t name = heap_object_field(thread->virtual.object, jvm_env.thread_name);
    if (heap_object_field(name, vthread_layout.bytes) == OOP_NEEDS_BARRIER)
        return false;
    uintptr_t chunk = vthread_newest_chunk(thread->virtual.object);
    return heap_object_field(chunk, vthread_layout.parent) != OOP_NEEDS_BARRIER;
}

void zgc_heal_lock(JNIEnv *jni, jthread thread)
{
    if (!jvm_can_read_locks() || !heap.zgc_bad_mask_at)
        return;
    jobject blocker = (*jni)->GetObjectField(jni, thread, lock_layout.blocker_field);
    jthread owner = NULL;
    if (blocker && (*jni)->IsInstanceOf(jni, blocker, lock_layout.ownable_mirror))
        owner = (*jni)->GetObjectField(jni, blocker, lock_layout.owner_field);
    if (blocker && !owner)
        owner = zgc_heal_blocker(jni, blocker);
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
    static struct cpu_budget budget = {.percent = 2, .burst_ns = 20 * NS_PER_MS};
    cpu_budget_refill(&budget, monotonic_ns());
    if (!heap.zgc_bad_mask_at || cpu_budget_left_ns(&budget) < 0)
        return;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct error unused;
    if (atomic_exchange(&requested, false))
        jni_each_thread(jni, heal_lock_of, NULL, &unused);
    zgc_heal_poll_paths(jni);
    int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    cpu_budget_spend(&budget, wait_budget_charge(cost_ns, monotonic_ns()));
}
