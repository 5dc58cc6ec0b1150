/* A tick's draw: the carriers of the JDK's scheduler one by one, and the other virtual threads by chance. */
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/vthread_layout.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/vthread_owner.h"
#include "jvmti/vthread/containers.h"

#define POOL "java/util/concurrent/ForkJoinPool"

enum { ATTEMPTS = 4 };

static jobject scheduler;
static jfieldID scheduler_of_thread, queues_of_pool, owner_of_queue;
static jclass continuation_type;
static struct large_sets large;

/* The thread that is being visited. */
static struct {
    jthread thread;
    bool on_carrier;
} visited;

static bool learn_scheduler(JNIEnv *jni)
{
    const struct jni_field fields[] = {
        {&scheduler_of_thread, "java/lang/VirtualThread", "scheduler", "Ljava/util/concurrent/Executor;"},
        {&queues_of_pool, POOL, "queues", "[L" POOL "$WorkQueue;"},
        {&owner_of_queue, POOL "$WorkQueue", "owner", "Ljava/util/concurrent/ForkJoinWorkerThread;"},
        {0}};
    if (!scheduler &&
        jni_cache_class(jni, &continuation_type, "java.lang.VirtualThread$VThreadContinuation") &&
        jni_field_ids(jni, fields))
        scheduler = jni_static_object(jni, "java.lang.VirtualThread", "DEFAULT_SCHEDULER", "L" POOL ";");
    return scheduler != NULL;
}

bool jvm_virtual_begin(struct error *err)
{
    JNIEnv *jni = current_jni();
    struct error cause = {"the JVM's objects are not readable"};
    if (!jvm_can_read_locks() || !vthread_layout_init(jni, &cause) || !containers_learn(jni) ||
        !learn_scheduler(jni))
        return fail(err, "the virtual threads of %s cannot be read: %s", jvm_version(), cause.message);
    vthreads_enabled = true;
    return true;
}

void jvm_virtual_end(void)
{
    vthreads_enabled = false;
    large_sets_clear(current_jni(), &large);
    virtual_forget_owners(current_jni());
}

bool jvm_virtual_all_tracked(void)
{
    return containers_hold_all();
}

/* A local reference to the virtual thread that a platform thread carries, or NULL. */
static jthread virtual_carried_by(JNIEnv *jni, jthread carrier)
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
    jobject its = (*jni)->GetObjectField(jni, thread, scheduler_of_thread);
    bool same = (*jni)->IsSameObject(jni, its, scheduler);
    (*jni)->DeleteLocalRef(jni, its);
    return same;
}

static void pass_over(JNIEnv *jni, jthread thread, void *context)
{
    (void)jni;
    (void)thread;
    (void)context;
}

/* The ticker and the signal handler come to a virtual thread from the JVM's own reference to its carrier. ZGC
 * mends that when the JVM lists its threads. */
static void mend_carrier(JNIEnv *jni, uintptr_t id)
{
    struct error unused;
    if (id && heap.zgc_bad_mask_at && heap_thread_object(id) == OOP_NEEDS_BARRIER)
        jni_each_thread(jni, pass_over, NULL, &unused);
}

static bool find(JNIEnv *jni, struct jvm_thread *thread, bool mends)
{
    for (int i = 0; i < ATTEMPTS; i++, mends = true) {
        if (mends) {
            zgc_heal_vthread(jni, visited.thread);
            zgc_heal_lock(jni, visited.thread);
        }
        uint32_t collections = gc_count();
        if (!no_gc_since(collections) ||
            vthread_identify(heap_local(visited.thread), collections, thread) != JVM_FOUND)
            continue;
        mend_carrier(jni, thread->id);
        return visited.on_carrier || !thread->carried || !has_default_scheduler(jni, visited.thread);
    }
    return false;
}

bool jvm_virtual_find_again(struct jvm_thread *thread)
{
    return find(current_jni(), thread, true);
}

static void visit(const struct jvm_visitor *visitor, JNIEnv *jni, jthread object, double weight,
                  bool on_carrier)
{
    struct jvm_thread thread;
    visited.thread = object;
    visited.on_carrier = on_carrier;
    if (find(jni, &thread, heap.zgc_bad_mask_at != 0))
        visitor->visit(visitor->context, &thread, weight, on_carrier);
}

static void visit_drawn(void *visitor, JNIEnv *jni, jthread thread, double weight)
{
    visit(visitor, jni, thread, weight, false);
}

static void visit_carriers(JNIEnv *jni, const struct jvm_visitor *visitor)
{
    jobjectArray queues = (*jni)->GetObjectField(jni, scheduler, queues_of_pool);
    for (jsize i = 0, count = queues ? (*jni)->GetArrayLength(jni, queues) : 0; i < count; i++) {
        jthread carrier =
            jni_follow_field(jni, (*jni)->GetObjectArrayElement(jni, queues, i), owner_of_queue);
        jthread thread = carrier ? virtual_carried_by(jni, carrier) : NULL;
        if (thread)
            visit(visitor, jni, thread, 1, true);
        (*jni)->DeleteLocalRef(jni, thread);
        (*jni)->DeleteLocalRef(jni, carrier);
    }
    (*jni)->DeleteLocalRef(jni, queues);
}

void jvm_virtual_select(const struct jvm_visitor *visitor, double chance, uint64_t random)
{
    JNIEnv *jni = current_jni();
    visit_carriers(jni, visitor);
    containers_draw(jni, &(struct container_visitor){(void *)visitor, visit_drawn}, chance, random, &large);
    virtual_serve_search(jni);
}
