#include "jvmti/fallback/gc_pauses.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "jvmti/env/jvmti_env.h"

static _Atomic int64_t began_ns; /* 0 between pauses */
static _Atomic int64_t total_ns;

static void JNICALL on_start(jvmtiEnv *jvmti)
{
    (void)jvmti;
    began_ns = monotonic_ns();
}

static void JNICALL on_finish(jvmtiEnv *jvmti)
{
    (void)jvmti;
    int64_t since_ns = atomic_exchange(&began_ns, 0);
    if (since_ns)
        total_ns += monotonic_ns() - since_ns;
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
    began_ns = 0;
    if ((*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted) != JVMTI_ERROR_NONE)
        return;
    /* Enable ends first, so that no start is seen without its end. */
    if (jvmti_enable_event(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, &unused))
        jvmti_enable_event(JVMTI_EVENT_GARBAGE_COLLECTION_START, &unused);
}

void gc_pauses_disable(void)
{
    jvmti_disable_event(JVMTI_EVENT_GARBAGE_COLLECTION_START);
    jvmti_disable_event(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH);
}

bool gc_pause_is_active(void)
{
    return began_ns != 0;
}

int64_t gc_pauses_total_ns(void)
{
    return total_ns;
}
