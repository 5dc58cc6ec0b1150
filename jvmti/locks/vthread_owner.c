/* From JDK 24 on, a virtual thread can hold a monitor while it is unmounted. The monitor does not point to
 * the thread's object, so finding the owner takes a search of all virtual threads. */
#include "jvmti/locks/vthread_owner.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/wait_budget.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/vthread/containers.h"

enum { CACHE_SIZE = 64 };

/* The cache. The platform sampler reads it without a lock, and may get a reference that has just been deleted
 * or replaced. So cached_owner checks that the thread really holds the monitor. */
static _Atomic uintptr_t monitors[CACHE_SIZE];
static _Atomic(jweak) owners[CACHE_SIZE];
static unsigned oldest; /* the entry to replace next */
static _Atomic uintptr_t requested_monitor;
static struct cpu_budget search_budget = {.percent = 2, .burst_ns = 20 * NS_PER_MS};

/* CACHE_SIZE if the monitor is not in the cache. */
static unsigned index_of(uintptr_t monitor)
{
    unsigned index = 0;
    while (index < CACHE_SIZE && monitors[index] != monitor)
        index++;
    return index;
}

static jweak cached_reference(uintptr_t monitor)
{
    unsigned index = index_of(monitor);
    return index < CACHE_SIZE ? owners[index] : NULL;
}

static void cache_owner(JNIEnv *jni, uintptr_t monitor, jthread owner)
{
    unsigned index = index_of(monitor);
    if (index == CACHE_SIZE)
        index = oldest++ % CACHE_SIZE;
    monitors[index] = monitor;
    jweak weak = (*jni)->NewWeakGlobalRef(jni, owner);
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&owners[index], weak));
}

static enum jvm_lookup_result cached_owner(uintptr_t monitor, struct jvm_thread *owner)
{
    uint32_t gcs = gc_count();
    enum jvm_lookup_result result = vthread_identify(heap_global(cached_reference(monitor)), gcs, owner);
    if (result != JVM_FOUND)
        return result;
    uintptr_t owner_field = safe_read_word(monitor + lock_layout.owner);
    return monitor_is_held_by_vthread(owner->virtual.object, monitor, owner_field) ? JVM_FOUND : JVM_NONE;
}

enum jvm_lookup_result vthread_owner_lookup(uintptr_t monitor, struct jvm_thread *owner)
{
    enum jvm_lookup_result result = cached_owner(monitor, owner);
    if (result != JVM_FOUND)
        requested_monitor = monitor;
    return result;
}

static void cache_if_owner(void *context, JNIEnv *jni, jthread thread, double weight)
{
    (void)weight;
    uintptr_t monitor = *(const uintptr_t *)context;
    uintptr_t owner = safe_read_word(monitor + lock_layout.owner);
    if (heap.zgc_bad_mask_at && owner == ANONYMOUS_OWNER)
        zgc_heal_vthread(jni, thread);
    if (!monitor_is_held_by_vthread(heap_local(thread), monitor, owner))
        return;
    zgc_heal_vthread(jni, thread);
    cache_owner(jni, monitor, thread);
}

/* Whether the monitor has an owner that is neither cached nor a platform thread. */
static bool has_unknown_owner(uintptr_t monitor)
{
    if (!safe_read_word(monitor + lock_layout.owner))
        return false;
    struct jvm_thread owner;
    if (cached_owner(monitor, &owner) == JVM_FOUND)
        return false;
    return !monitor_platform_owner(monitor);
}

void vthread_owner_search(JNIEnv *jni, uintptr_t monitor)
{
    jthread cached = (*jni)->NewLocalRef(jni, cached_reference(monitor));
    if (cached && heap.zgc_bad_mask_at)
        zgc_heal_vthread(jni, cached);
    (*jni)->DeleteLocalRef(jni, cached);

    cpu_budget_refill(&search_budget, monotonic_ns());
    if (cpu_budget_left_ns(&search_budget) < 0 || !has_unknown_owner(monitor))
        return;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    containers_visit_all(jni, &(struct container_visitor){.context = &monitor, .visit = cache_if_owner});
    int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    cpu_budget_spend(&search_budget, wait_budget_charge(cost_ns, monotonic_ns()));
}

void vthread_owner_search_requested(JNIEnv *jni)
{
    uintptr_t monitor = atomic_exchange(&requested_monitor, 0);
    if (monitor && lock_layout.owner_id != VM_ABSENT)
        vthread_owner_search(jni, monitor);
}

void vthread_owner_clear_cache(JNIEnv *jni)
{
    for (int i = 0; i < CACHE_SIZE; i++)
        (*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&owners[i], NULL));
}
