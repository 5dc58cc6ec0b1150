/* The JVM sends both events on its VM thread, within the safepoint. So there is one writer, and it must never
 * wait: it overwrites a ring, and a reader checks afterwards that its entry was still whole. */
#include "jvmti/pauses/gc_pauses.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/perf_data.h"
#include "jvmti/jvm/pauses.h"
#include "jvmti/pauses/gc_names.h"

enum { RING_PAUSES = 256 };

static struct jvm_gc_pause ring[RING_PAUSES];
static _Atomic uint64_t pause_count;
static _Atomic int64_t began_ns; /* 0 between pauses */
static _Atomic int64_t total_ns;
static _Atomic bool is_enabled;

static struct safepoint_counters {
    const volatile int64_t *count, *sync_ns, *total_ns;
    bool are_found;
} counters;

/* The times are in the JVM's ticks, which on Linux are nanoseconds. The counter that says so is made only
 * after VMInit, and so is missing at launch. */
static void find_counters(void)
{
    const volatile int64_t *frequency = perf_data_number("sun.os.hrt.frequency");
    counters.count = perf_data_number("sun.rt.safepoints");
    counters.sync_ns = perf_data_number("sun.rt.safepointSyncTime");
    counters.total_ns = perf_data_number("sun.rt.safepointTime");
    counters.are_found =
        counters.count && counters.sync_ns && counters.total_ns && (!frequency || *frequency == NS_PER_S);
}

bool jvm_read_safepoints(struct jvm_safepoints *safepoints)
{
    *safepoints = (struct jvm_safepoints){0};
    if (!counters.are_found)
        return false;
    /* In this order, so that each safepoint in the total is also in the other two. */
    safepoints->total_ns = __atomic_load_n(counters.total_ns, __ATOMIC_ACQUIRE);
    safepoints->sync_ns = __atomic_load_n(counters.sync_ns, __ATOMIC_ACQUIRE);
    safepoints->count = *counters.count;
    safepoints->total_omits_sync = jvm_env.jdk_version >= 13; /* see SafepointTracing::end */
    return true;
}

static void JNICALL on_start(jvmtiEnv *jvmti)
{
    (void)jvmti;
    began_ns = monotonic_ns();
}

static void JNICALL on_finish(jvmtiEnv *jvmti)
{
    (void)jvmti;
    struct jvm_gc_pause pause = {.start_ns = began_ns, .end_ns = monotonic_ns()};
    gc_name_latest(pause.name);
    if (pause.start_ns == 0)
        return;
    jvm_read_safepoints(&pause.at_start); /* they do not change while the collector works */
    /* Release, pairs with jvm_read_gc_pause: a reader that copies any of this entry also sees the count that
     * makes the slot's old entry void. */
    atomic_thread_fence(memory_order_release);
    ring[pause_count % RING_PAUSES] = pause;
    pause_count++; /* sequentially consistent, pairs with jvm_gc_pause_count: publishes the entry */
    total_ns += pause.end_ns - pause.start_ns;
    began_ns = 0;
}

void gc_pauses_set_callbacks(jvmtiEventCallbacks *events)
{
    events->GarbageCollectionStart = on_start;
    events->GarbageCollectionFinish = on_finish;
}

void gc_pauses_enable(void)
{
    struct error unused;
    jvmtiCapabilities wanted = {.can_generate_garbage_collection_events = 1};
    if (is_enabled || (*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted) != JVMTI_ERROR_NONE)
        return;
    began_ns = 0;
    find_counters();
    gc_names_prepare();
    /* Enable ends first, so that no start is seen without its end. */
    if (jvmti_enable_event(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, &unused))
        is_enabled = jvmti_enable_event(JVMTI_EVENT_GARBAGE_COLLECTION_START, &unused);
}

void gc_pauses_disable(void)
{
    jvmti_disable_event(JVMTI_EVENT_GARBAGE_COLLECTION_START);
    jvmti_disable_event(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH);
    is_enabled = false;
}

bool gc_pause_is_active(void)
{
    return began_ns != 0;
}

int64_t gc_pauses_total_ns(void)
{
    return total_ns;
}

bool jvm_reports_gc_pauses(void)
{
    return is_enabled;
}

uint64_t jvm_gc_pause_count(void)
{
    return pause_count;
}

bool jvm_read_gc_pause(uint64_t number, struct jvm_gc_pause *pause)
{
    *pause = ring[number % RING_PAUSES];
    /* Acquire, pairs with the fence in on_finish: the count is read after the copy. */
    atomic_thread_fence(memory_order_acquire);
    return pause_count - number < RING_PAUSES;
}

int64_t jvm_open_gc_pause_start_ns(void)
{
    return began_ns;
}
