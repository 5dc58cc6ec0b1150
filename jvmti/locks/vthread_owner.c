/* From JDK 24 on, a virtual thread can wait for a monitor, or hold one, while it has no carrier. */
#include "base/clock.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/vthread/containers.h"

enum { KEPT = 64, TIME_PART = 50 };

/* The ticker may read an owner that has just been freed or replaced, and so checks what it finds. */
static _Atomic uintptr_t monitors[KEPT];
static _Atomic(jweak) owners[KEPT];
static unsigned oldest; /* the next place to be taken */
static _Atomic uintptr_t wanted_monitor;
static int64_t next_search_ns;

/* The JVM adds a field of its own to the thread, which points to an ObjectWaiter (objectMonitor.hpp). Where
 * that has its monitor is not exported, so the place counts only once it has given a monitor whose object
 * leads back to it. */
uintptr_t virtual_pending_monitor(const struct jvm_virtual *thread)
{
    enum { MONITOR_IN_WAITER = 32 };
    static _Atomic bool confirmed;
    if (lock_layout.owner_id == VM_ABSENT)
        return 0;
    uintptr_t waiter = safe_read_word(thread->object + virtual_layout.waiter_in_thread);
    uintptr_t monitor = waiter ? safe_read_word(waiter + MONITOR_IN_WAITER) : 0;
    if (!monitor)
        return 0;
    if (!confirmed && monitor_is_of(monitor, monitor_object(monitor)))
        confirmed = true;
    return confirmed && no_gc_since(thread->gc_count) ? monitor : 0;
}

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
    enum jvm_lookup_result search = virtual_identify(heap_global(kept_for(monitor)), collections, owner);
    return search != JVM_FOUND || virtual_holds_monitor(owner->virtual.object, monitor,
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
    if (heap.bad_colours_at && owner == ANONYMOUS_OWNER)
        virtual_mend(jni, thread);
    if (!virtual_holds_monitor(heap_local(thread), monitor, owner))
        return;
    virtual_mend(jni, thread);
    keep(jni, monitor, thread);
}

static void seek_owner(JNIEnv *jni, uintptr_t monitor)
{
    jthread kept = (*jni)->NewLocalRef(jni, kept_for(monitor));
    if (kept && heap.bad_colours_at)
        virtual_mend(jni, kept);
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

void jvm_virtual_seek_owner(const struct jvm_thread *thread)
{
    struct jvm_lock lock;
    if (lock_layout.owner_id != VM_ABSENT && jvm_lock_awaited(thread, true, &lock) == JVM_FOUND)
        seek_owner(current_jni(), lock.address);
}

void virtual_serve_search(JNIEnv *jni)
{
    uintptr_t monitor = atomic_exchange(&wanted_monitor, 0);
    if (monitor && lock_layout.owner_id != VM_ABSENT)
        seek_owner(jni, monitor);
}

void virtual_forget_owners(JNIEnv *jni)
{
    for (int i = 0; i < KEPT; i++)
        (*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&owners[i], NULL));
}
