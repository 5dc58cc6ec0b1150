/* The part of zgc_heal.h for the references that are read by name (objects.h). It loads the same paths as
 * jvmti/locks/ reads. */
#include <stdatomic.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/zgc_forwarding.h"
#include "jvmti/hotspot/zgc_heal.h"

enum { MAX_ITEMS = 4096 };

static _Atomic bool requested;

/* A local reference to object.name, or NULL. */
static jobject load(JNIEnv *jni, jobject object, const char *name)
{
    char signature[160];
    symbol_copy(object_field_signature(heap_local(object), name), signature, sizeof signature);
    if (!*signature)
        return NULL;
    jclass type = (*jni)->GetObjectClass(jni, object);
    /* GetFieldID would wait for a static initialiser that is still running. */
    jfieldID field = jni_class_is_initialised(type) ? (*jni)->GetFieldID(jni, type, name, signature) : NULL;
    (*jni)->DeleteLocalRef(jni, type);
    return jni_threw(jni) || !field ? NULL : (*jni)->GetObjectField(jni, object, field);
}

/* As load, and deletes the reference to object. */
static jobject step(JNIEnv *jni, jobject object, const char *name)
{
    jobject next = load(jni, object, name);
    (*jni)->DeleteLocalRef(jni, object);
    return next;
}

static void heal(JNIEnv *jni, jobject object, const char *name)
{
    if (object_follow(heap_local(object), name) == OOP_NEEDS_BARRIER)
        (*jni)->DeleteLocalRef(jni, load(jni, object, name));
}

/* Heals each element of object.name, which must be an array of references, and visits it. */
static void heal_array(JNIEnv *jni, jobject object, const char *name, void (*visit)(JNIEnv *, jobject))
{
    jobjectArray array = load(jni, object, name);
    char type[3];
    class_name_copy(array ? heap_class_of(heap_local(array)) : 0, type, sizeof type);
    jsize length = type[0] == '[' && type[1] == 'L' ? (*jni)->GetArrayLength(jni, array) : 0;
    for (jsize i = 0; i < length && i < MAX_ITEMS; i++) {
        jobject item = (*jni)->GetObjectArrayElement(jni, array, i);
        if (item)
            visit(jni, item);
        (*jni)->DeleteLocalRef(jni, item);
    }
    (*jni)->DeleteLocalRef(jni, array);
}

static void heal_task(JNIEnv *jni, jobject task)
{
    jobject future = load(jni, task, "dep");
    heal(jni, future, "stack");
    (*jni)->DeleteLocalRef(jni, future);
    heal(jni, task, "task");
    heal(jni, task, "runnable");
}

static void heal_queue(JNIEnv *jni, jobject queue)
{
    heal_array(jni, queue, "items", heal_task);
    heal_array(jni, queue, "queue", heal_task);
    heal_array(jni, queue, "array", heal_task);
    heal_array(jni, queue, "_elements", heal_task);
    jobject node = load(jni, queue, "head");
    if (!node)
        node = load(jni, queue, "first");
    for (int i = 0; node && i < MAX_ITEMS; i++, node = step(jni, node, "next")) {
        jobject task = load(jni, node, "item");
        heal_task(jni, task);
        (*jni)->DeleteLocalRef(jni, task);
    }
    (*jni)->DeleteLocalRef(jni, node);
}

static jobject load_executor(JNIEnv *jni, jthread thread)
{
    if (object_is_a(heap_local(thread), "java/util/concurrent/ForkJoinWorkerThread"))
        return load(jni, thread, "pool");
    jobject task = layout.jdk->version >= 19 ? step(jni, load(jni, thread, "holder"), "task")
                                             : load(jni, thread, "target");
    for (int wrappers = 0; task && wrappers <= MAX_WORKER_WRAPPERS; wrappers++) {
        if (object_field_address(heap_local(task), "firstTask", 'L'))
            return step(jni, task, "this$0");
        heal(jni, task, "this$0");
        if (object_field_address(object_follow(heap_local(task), "this$0"), "_jobs", 'L')) {
            heal(jni, load(jni, thread, "name"), "value");
            return step(jni, task, "this$0");
        }
        jobject wrapped = NULL;
        for (const char *const *name = wrapped_runnable_fields; *name && !wrapped; name++)
            wrapped = load(jni, task, *name);
        (*jni)->DeleteLocalRef(jni, task);
        task = wrapped;
    }
    return NULL;
}

/* Follows each of the fields that exists. Deletes the reference to object, and returns one to the last
 * object. */
static jobject heal_along(JNIEnv *jni, jobject object, const char *const *names)
{
    for (; *names; names++) {
        /* These are read too, but lead no further. */
        heal(jni, object, "delegate");
        heal(jni, object, "connection");
        heal(jni, object, "createCount");
        (*jni)->DeleteLocalRef(jni, step(jni, load(jni, object, "sharedList"), "array"));
        jobject next = load(jni, object, *names);
        if (!next)
            continue;
        (*jni)->DeleteLocalRef(jni, object);
        object = next;
    }
    return object;
}

/* Heals the path from a resource to its connection, and on to what the waiters of HikariCP or DBCP park on.
 */
static void heal_resource(JNIEnv *jni, jobject resource)
{
    static const char *const hikari_fields[] = {"poolEntry",    "hikariPool", "connectionBag",
                                                "handoffQueue", "transferer", NULL};
    /* The path may begin at DBCP's wrapper, or already at the pooled connection inside it. */
    static const char *const dbcp_fields[] = {"pool",  "_pool",       "connection", "_conn", "pool",
                                              "_pool", "idleObjects", "notEmpty",   NULL};
    if (!resource)
        return;
    jobject connection = heal_along(jni, resource, resource_fields);
    (*jni)->DeleteLocalRef(jni, heal_along(jni, heal_along(jni, connection, hikari_fields), dbcp_fields));
}

static void heal_bin(JNIEnv *jni, jobject first)
{
    enum { MAX_BIN_NODES = 4 };
    jobject node = (*jni)->NewLocalRef(jni, first);
    for (int i = 0; node && i < MAX_BIN_NODES; i++, node = step(jni, node, "next"))
        heal_resource(jni, load(jni, node, "value"));
    (*jni)->DeleteLocalRef(jni, node);
}

static void heal_thread_local(JNIEnv *jni, jobject entry)
{
    enum { MAX_RESOURCES = 12 }; /* what a HashMap's first table holds */
    jobject value = load(jni, entry, "value");
    if (object_is_a(heap_local(value), "java/util/HashMap") &&
        object_number(heap_local(value), "size") <= MAX_RESOURCES)
        heal_array(jni, value, "table", heal_bin);
    heal_resource(jni, value);
    if (object_is_a(object_follow(heap_local(entry), "value"),
                    "java/util/concurrent/locks/ReentrantReadWriteLock$Sync$HoldCounter"))
        heal(jni, entry, "referent");
}

/* The executors whose queues have been healed, by a hash of their address. */
enum { SEEN_EXECUTORS = 251 };

static void heal_paths_of(JNIEnv *jni, jthread thread, void *context)
{
    uintptr_t *seen = context;
    if (!jni_push_frame(jni, 16))
        return;
    heal_array(jni, load(jni, thread, "threadLocals"), "table", heal_thread_local);
    jobject executor = load_executor(jni, thread);
    uintptr_t address = heap_local(executor);
    if (executor && seen[address % SEEN_EXECUTORS] != address) {
        seen[address % SEEN_EXECUTORS] = address;
        heal(jni, executor, "ctl");
        heal(jni, executor, "_counts");
        heal_queue(jni, load(jni, executor, "workQueue"));
        heal_queue(jni, load(jni, executor, "_jobs"));
        heal_array(jni, executor, "queues", heal_queue);
        heal_array(jni, executor, "workQueues", heal_queue);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

jthread zgc_heal_blocker(JNIEnv *jni, jobject blocker)
{
    if (object_is_a(heap_local(blocker), "java/util/concurrent/FutureTask"))
        return load(jni, blocker, "runner");
    if (!object_is_a(heap_local(blocker), "java/util/concurrent/locks/ReentrantReadWriteLock$Sync"))
        return NULL;
    heal(jni, blocker, "readHolds");
    return load(jni, blocker, "firstReader");
}

/* With the forwarding tables, a reference is unreadable only until the collector has moved its object. */
void zgc_heal_request_paths(void)
{
    if (!zgc_forwarding.is_known)
        requested = true;
}

void zgc_heal_poll_paths(JNIEnv *jni)
{
    uintptr_t seen[SEEN_EXECUTORS] = {0};
    struct error unused;
    if (atomic_exchange(&requested, false))
        jni_each_thread(jni, heal_paths_of, seen, &unused);
}
