/* From JDK 24 on, a virtual thread can wait for a monitor, or hold one, while it has no carrier. */
#include "jvmti/locks/vthread_owner.h"

#include "base/clock.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/vthread/containers.h"

enum { KEPT = 64, TIME_PART = 50 };

/* The ticker may read an owner that has just been freed or replaced, and so checks what it finds. */
static _Atomic uintptr_t monitors[KEPT];
static _Atomic(jweak) owners[KEPT];
static unsigned oldest; /* the next place to be taken */
static _Atomic uintptr_t wanted_monitor;
static int64_t next_search_ns;

/* KEPT if it has none. */
static unsigned place_of(uintptr_t monitor)
{
    unsigned place = 0;
    while (place < KEPT && monitors[place] != monitor)
        place++;
    return place;
}

static jweak kept_for(uintptr_t monitor)
{
    unsigned place = place_of(monitor);
    return place < KEPT ? owners[place] : NULL;
}

static void keep(JNIEnv *jni, uintptr_t monitor, jthread owner)
{
    unsigned place = place_of(monitor);
    if (place == KEPT)
        place = oldest++ % KEPT;
    monitors[place] = monitor;
    jweak weak = (*jni)->NewWeakGlobalRef(jni, owner);
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&owners[place], weak));
}

static enum jvm_lookup_result kept_owner(uintptr_t monitor, struct jvm_thread *owner)
{
    uint32_t collections = gc_count();
    enum jvm_lookup_result search = vthread_identify(heap_global(kept_for(monitor)), collections, owner);
    return search != JVM_FOUND || monitor_is_held_by_vthread(owner->virtual.object, monitor,
                                                             safe_read_word(monitor + lock_layout.owner))
               ? search
               : JVM_NONE;
}

enum jvm_lookup_result virtual_owner_of(uintptr_t monitor, struct jvm_thread *owner)
{
    enum jvm_lookup_result search = kept_owner(monitor, owner);
    if (search != JVM_FOUND)
        wanted_monitor = monitor;
    return search;
}

static void keep_if_owner(void *context, JNIEnv *jni, jthread thread, double weight)
{
    (void)weight;
    uintptr_t monitor = *(const uintptr_t *)context;
    uintptr_t owner = safe_read_word(monitor + lock_layout.owner);
    if (heap.zgc_bad_mask_at && owner == ANONYMOUS_OWNER)
        zgc_heal_vthread(jni, thread);
    if (!monitor_is_held_by_vthread(heap_local(thread), monitor, owner))
        return;
    zgc_heal_vthread(jni, thread);
    keep(jni, monitor, thread);
}

void virtual_seek_owner(JNIEnv *jni, uintptr_t monitor)
{
    jthread kept = (*jni)->NewLocalRef(jni, kept_for(monitor));
    if (kept && heap.zgc_bad_mask_at)
        zgc_heal_vthread(jni, kept);
    (*jni)->DeleteLocalRef(jni, kept);
    struct jvm_thread owner;
    int64_t start_ns = monotonic_ns();
    if (start_ns < next_search_ns || !safe_read_word(monitor + lock_layout.owner) ||
        kept_owner(monitor, &owner) == JVM_FOUND || monitor_platform_owner(monitor))
        return;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    containers_visit_all(jni, &(struct container_visitor){&monitor, keep_if_owner});
    /* A second's allowance may be spent at once. */
    if (next_search_ns < start_ns - NS_PER_S)
        next_search_ns = start_ns - NS_PER_S;
    next_search_ns += (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * TIME_PART;
}

void virtual_serve_search(JNIEnv *jni)
{
    uintptr_t monitor = atomic_exchange(&wanted_monitor, 0);
    if (monitor && lock_layout.owner_id != VM_ABSENT)
        virtual_seek_owner(jni, monitor);
}

void virtual_forget_owners(JNIEnv *jni)
{
    for (int i = 0; i < KEPT; i++)
        (*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&owners[i], NULL));
}
