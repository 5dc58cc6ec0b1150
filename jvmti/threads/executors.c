/* Follows the fields from a Thread to its Worker, its ThreadPoolExecutor and its queue. Fields are looked up
 * with JVMTI, because JNI would allocate an exception for one that is missing, and the heap may be full. */
#include <string.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/jvm.h"
#include "jvmti/threads/thread_events.h"

#define RUNNABLE "Ljava/lang/Runnable;"
#define CONDITION "Ljava/util/concurrent/locks/Condition;"
#define ATOMIC_INTEGER "Ljava/util/concurrent/atomic/AtomicInteger;"

enum {
    STATIC_MODIFIER = 8,
    MAX_WRAPPERS = 3,                  /* Runnables that a thread factory has put around the Worker */
    WORKER_COUNT_MASK = (1 << 29) - 1, /* of ThreadPoolExecutor.ctl */
    LOCAL_REFERENCES = 32,
};

/* An instance field to look for. */
struct wanted_field {
    const char *name;      /* NULL for any name */
    const char *signature; /* or its beginning */
    jfieldID id;           /* NULL if there is none */
};

static void match_field(jclass type, jfieldID field, struct wanted_field *wanted, size_t count)
{
    jvmtiEnv *jvmti = jvm_env.jvmti;
    jint modifiers = 0;
    if ((*jvmti)->GetFieldModifiers(jvmti, type, field, &modifiers) != JVMTI_ERROR_NONE ||
        modifiers & STATIC_MODIFIER)
        return;
    char *name = NULL;
    char *signature = NULL;
    if ((*jvmti)->GetFieldName(jvmti, type, field, &name, &signature, NULL) != JVMTI_ERROR_NONE)
        return;
    for (size_t i = 0; i < count; i++) {
        bool has_name = !wanted[i].name || strcmp(name, wanted[i].name) == 0;
        if (has_name && strncmp(signature, wanted[i].signature, strlen(wanted[i].signature)) == 0)
            wanted[i].id = field;
    }
    jvmti_deallocate(name);
    jvmti_deallocate(signature);
}

/* A superclass's field wins over a subclass's field of the same name. Returns whether all were found. */
static bool find_fields(JNIEnv *jni, jobject object, struct wanted_field *wanted, size_t count)
{
    for (jclass type = (*jni)->GetObjectClass(jni, object); type;) {
        jint field_count = 0;
        jfieldID *fields = NULL;
        if ((*jvm_env.jvmti)->GetClassFields(jvm_env.jvmti, type, &field_count, &fields) ==
            JVMTI_ERROR_NONE) {
            for (jint i = 0; i < field_count; i++)
                match_field(type, fields[i], wanted, count);
            jvmti_deallocate(fields);
        }
        jclass parent = (*jni)->GetSuperclass(jni, type);
        (*jni)->DeleteLocalRef(jni, type);
        type = parent;
    }
    for (size_t i = 0; i < count; i++)
        if (!wanted[i].id)
            return false;
    return true;
}

/* NULL if object is NULL or has no such field. */
static jobject object_field(JNIEnv *jni, jobject object, const char *name, const char *signature)
{
    struct wanted_field field = {.name = name, .signature = signature};
    if (!object || !find_fields(jni, object, &field, 1))
        return NULL;
    return (*jni)->GetObjectField(jni, object, field.id);
}

/* -1 if object is NULL or has no such field. */
static jint int_field(JNIEnv *jni, jobject object, const char *name)
{
    struct wanted_field field = {.name = name, .signature = "I"};
    if (!object || !find_fields(jni, object, &field, 1))
        return -1;
    return (*jni)->GetIntField(jni, object, field.id);
}

static bool class_name_has(JNIEnv *jni, jobject object, const char *part)
{
    jclass type = (*jni)->GetObjectClass(jni, object);
    char *signature = NULL;
    jvmtiError code = (*jvm_env.jvmti)->GetClassSignature(jvm_env.jvmti, type, &signature, NULL);
    (*jni)->DeleteLocalRef(jni, type);
    if (code != JVMTI_ERROR_NONE)
        return false;
    bool has_part = strstr(signature, part) != NULL;
    jvmti_deallocate(signature);
    return has_part;
}

/* NULL if the thread's Runnable is no Worker. */
static jobject worker_of(JNIEnv *jni, jthread thread)
{
    jobject task = NULL;
    if (jvm_env.jdk_version >= 19)
        task = object_field(jni, object_field(jni, thread, "holder", "Ljava/lang/Thread$"), "task", RUNNABLE);
    else
        task = object_field(jni, thread, "target", RUNNABLE);
    for (int wrappers = 0; task && wrappers <= MAX_WRAPPERS; wrappers++) {
        if (class_name_has(jni, task, "/ThreadPoolExecutor$Worker;"))
            return task;
        task = object_field(jni, task, NULL, RUNNABLE);
    }
    return NULL;
}

/* Below 0 if it is not known. */
static jint count_waiting_tasks(JNIEnv *jni, jobject queue)
{
    if (class_name_has(jni, queue, "/SynchronousQueue;"))
        return 0;
    if (class_name_has(jni, queue, "$DelayedWorkQueue;")) /* its tasks may not be due yet */
        return int_field(jni, queue, "size") == 0 ? 0 : -1;
    if (class_name_has(jni, queue, "/PriorityBlockingQueue;"))
        return int_field(jni, queue, "size");
    jobject counter = object_field(jni, queue, "count", ATOMIC_INTEGER); /* LinkedBlockingQueue */
    if (counter)
        return int_field(jni, counter, "value");
    return int_field(jni, queue, "count"); /* ArrayBlockingQueue and LinkedBlockingDeque */
}

/* Idle workers wait on a Condition of the queue. A SynchronousQueue has none, and gives false. */
static bool has_idle_worker(JNIEnv *jni, jobject queue)
{
    jobject condition = object_field(jni, queue, "notEmpty", CONDITION);
    if (!condition)
        condition = object_field(jni, queue, "available", CONDITION); /* DelayedWorkQueue */
    return object_field(jni, condition, "firstWaiter", "L") != NULL;
}

static bool read_pool(JNIEnv *jni, jobject pool, struct jvm_executor *executor)
{
    enum { QUEUE, CONTROL, CORE_SIZE, MAX_SIZE, FIELDS };
    struct wanted_field fields[FIELDS] = {
        [QUEUE] = {.name = "workQueue", .signature = "L"},
        [CONTROL] = {.name = "ctl", .signature = ATOMIC_INTEGER},
        [CORE_SIZE] = {.name = "corePoolSize", .signature = "I"},
        [MAX_SIZE] = {.name = "maximumPoolSize", .signature = "I"},
    };
    if (!pool || !find_fields(jni, pool, fields, FIELDS))
        return false;
    jobject queue = (*jni)->GetObjectField(jni, pool, fields[QUEUE].id);
    jobject control = (*jni)->GetObjectField(jni, pool, fields[CONTROL].id);
    if (!queue || !control)
        return false;
    /* An executor grows past its core size only when the queue refuses a task. These queues always do. */
    bool grows_first =
        class_name_has(jni, queue, "/SynchronousQueue;") || class_name_has(jni, queue, "/TaskQueue;");
    jint size = (*jni)->GetIntField(jni, pool, fields[grows_first ? MAX_SIZE : CORE_SIZE].id);
    bool can_grow = (int_field(jni, control, "value") & WORKER_COUNT_MASK) < size;
    executor->has_room = can_grow || has_idle_worker(jni, queue);
    executor->waiting_tasks = count_waiting_tasks(jni, queue);
    return true;
}

static bool read_worker(JNIEnv *jni, jobject worker, struct jvm_executor *executor)
{
    struct wanted_field finished = {.name = "completedTasks", .signature = "J"};
    if (!worker || !find_fields(jni, worker, &finished, 1))
        return false;
    executor->finished_tasks = (*jni)->GetLongField(jni, worker, finished.id);
    if (!read_pool(jni, object_field(jni, worker, "this$0", "L"), executor))
        return false;
    if (int_field(jni, worker, "state") == 0) /* a Worker holds its own lock while it runs a task */
        executor->has_room = true;
    return true;
}

bool jvm_read_executor(const struct jvm_thread *thread, struct jvm_executor *executor)
{
    JNIEnv *jni = current_jni();
    struct thread_entry *entry = thread_entry_pin(thread);
    if (!entry)
        return false;
    bool is_read = false;
    if (jni_push_frame(jni, LOCAL_REFERENCES)) {
        is_read = read_worker(jni, worker_of(jni, thread_entry_object(entry)), executor);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    thread_entry_unpin(jni, entry);
    return is_read;
}
