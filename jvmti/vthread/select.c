#include "jvmti/vthread/select.h"

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/vthread/containers.h"

#define POOL "java/util/concurrent/ForkJoinPool"

enum { ATTEMPTS = 4 };

static jobject scheduler;
static jfieldID scheduler_of_thread, queues_of_pool, owner_of_queue;
static jclass continuation_type;

/* The thread that is being visited. */
static struct {
    jthread thread;
    bool on_carrier;
} visited;

bool vthread_select_init(JNIEnv *jni)
{
    const struct jni_field fields[] = {
        {&scheduler_of_thread, "java/lang/VirtualThread", "scheduler", "Ljava/util/concurrent/Executor;"},
        {&queues_of_pool, POOL, "queues", "[L" POOL "$WorkQueue;"},
        {&owner_of_queue, POOL "$WorkQueue", "owner", "Ljava/util/concurrent/ForkJoinWorkerThread;"},
        {0}};
    if (scheduler)
        return true;
    if (!jni_cache_class(jni, &continuation_type, "java.lang.VirtualThread$VThreadContinuation"))
        return false;
    if (!jni_field_ids(jni, fields))
        return false;
    scheduler = jni_static_object(jni, "java.lang.VirtualThread", "DEFAULT_SCHEDULER", "L" POOL ";");
    return scheduler != NULL;
}

/* A local reference to the virtual thread that a platform thread carries, or NULL. */
static jthread mounted_thread(JNIEnv *jni, jthread carrier)
{
    jobject continuation = (*jni)->GetObjectField(jni, carrier, vthread_layout.running);
    if (continuation && (*jni)->IsInstanceOf(jni, continuation, continuation_type))
        return jni_follow_field(jni, jni_follow_field(jni, continuation, vthread_layout.target),
                                vthread_layout.runner_thread);
    (*jni)->DeleteLocalRef(jni, continuation);
    return NULL;
}

static bool has_default_scheduler(JNIEnv *jni, jthread thread)
{
    jobject thread_scheduler = (*jni)->GetObjectField(jni, thread, scheduler_of_thread);
    bool same = (*jni)->IsSameObject(jni, thread_scheduler, scheduler);
    (*jni)->DeleteLocalRef(jni, thread_scheduler);
    return same;
}

static void do_nothing(JNIEnv *jni, jthread thread, void *context)
{
    (void)jni;
    (void)thread;
    (void)context;
}

/* The platform sampler and the signal handler reach a virtual thread through the JVM's own reference to the
 * carrier's Thread object. ZGC heals that reference when the JVM lists its threads. */
static void heal_carrier(JNIEnv *jni, uintptr_t id)
{
    struct error unused;
    if (id && heap.zgc_bad_mask_at && heap_thread_object(id) == OOP_NEEDS_BARRIER)
        jni_each_thread(jni, do_nothing, NULL, &unused);
}

/* Fills `thread` with the current address and carrier of the visited thread. Every attempt after the first
 * calls into the JVM, and so waits for the collector. False if the thread cannot be read. Also false if it
 * was picked from a container but is mounted on the default scheduler, since visit_carriers accounts for
 * those threads. */
static bool resolve_visited(JNIEnv *jni, struct jvm_thread *thread, bool heals)
{
    for (int i = 0; i < ATTEMPTS; i++, heals = true) {
        if (heals) {
            zgc_heal_vthread(jni, visited.thread);
            zgc_heal_lock(jni, visited.thread);
        }
        uint32_t gcs = gc_count();
        if (!no_gc_since(gcs) || vthread_identify(heap_local(visited.thread), gcs, thread) != JVM_FOUND)
            continue;
        heal_carrier(jni, thread->id);
        return visited.on_carrier || !thread->carried || !has_default_scheduler(jni, visited.thread);
    }
    return false;
}

jthread vthread_visited(void)
{
    return visited.thread;
}

bool jvm_virtual_find_again(struct jvm_thread *thread)
{
    return resolve_visited(current_jni(), thread, true);
}

static void visit(const struct jvm_visitor *visitor, JNIEnv *jni, jthread object, double weight,
                  bool on_carrier)
{
    struct jvm_thread thread;
    visited.thread = object;
    visited.on_carrier = on_carrier;
    if (resolve_visited(jni, &thread, heap.zgc_bad_mask_at != 0))
        visitor->visit(visitor->context, &thread, weight, on_carrier);
}

static void visit_picked(void *visitor, JNIEnv *jni, jthread thread, double weight)
{
    visit(visitor, jni, thread, weight, false);
}

static void visit_carriers(JNIEnv *jni, const struct jvm_visitor *visitor)
{
    jobjectArray queues = (*jni)->GetObjectField(jni, scheduler, queues_of_pool);
    jsize count = queues ? (*jni)->GetArrayLength(jni, queues) : 0;
    for (jsize i = 0; i < count; i++) {
        jthread carrier =
            jni_follow_field(jni, (*jni)->GetObjectArrayElement(jni, queues, i), owner_of_queue);
        jthread thread = carrier ? mounted_thread(jni, carrier) : NULL;
        if (thread)
            visit(visitor, jni, thread, 1, true);
        (*jni)->DeleteLocalRef(jni, thread);
        (*jni)->DeleteLocalRef(jni, carrier);
    }
    (*jni)->DeleteLocalRef(jni, queues);
}

void vthread_select(JNIEnv *jni, const struct jvm_visitor *visitor, double chance, uint64_t random)
{
    visit_carriers(jni, visitor);
    struct container_visitor picked = {.context = (void *)visitor, .visit = visit_picked};
    containers_sample(jni, &picked, chance, random);
}

bool vthread_resolve(JNIEnv *jni, jthread object, struct jvm_thread *thread)
{
    visited.thread = object;
    visited.on_carrier = true; /* it is wanted whether it is mounted or not */
    return resolve_visited(jni, thread, heap.zgc_bad_mask_at != 0);
}
