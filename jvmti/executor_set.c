/* The set of executors behind jvm/executors.h. jvmti/executors/ has the reader of each kind. */
#include <stdlib.h>

#include "base/oom.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/executors/executor.h"
#include "jvmti/executors/fields.h"
#include "jvmti/threads/thread_events.h"

struct jvm_executors {
    struct slot {
        struct executor *executor; /* NULL if the id is free */
        jint hash;
    } * slots;
    uint32_t capacity;
    char unreadable[JVM_CLASS_NAME_BYTES];
};

static const struct reader {
    bool (*open)(JNIEnv *jni, struct executor *executor);
    void (*read)(JNIEnv *jni, struct executor *executor, bool is_whole, struct jvm_executor_reading *reading);
} readers[] = {
    [EXECUTOR_THREAD_POOL] = {thread_pool_open, thread_pool_read},
    [EXECUTOR_FORK_JOIN] = {fork_join_open, fork_join_read},
    [EXECUTOR_JETTY] = {jetty_open, jetty_read},
};

struct jvm_executors *jvm_executors_new(void)
{
    return calloc(1, sizeof(struct jvm_executors));
}

void jvm_executors_remove(struct jvm_executors *executors, uint32_t id)
{
    JNIEnv *jni = current_jni();
    struct executor *executor = executors->slots[id].executor;
    if (executor->kind == EXECUTOR_FORK_JOIN)
        fork_join_close(executor);
    task_queue_close(jni, &executor->queue);
    (*jni)->DeleteGlobalRef(jni, executor->object);
    free(executor);
    executors->slots[id].executor = NULL;
}

void jvm_executors_free(struct jvm_executors *executors)
{
    if (!executors)
        return;
    for (uint32_t id = 0; id < executors->capacity; id++)
        if (executors->slots[id].executor)
            jvm_executors_remove(executors, id);
    free(executors->slots);
    free(executors);
}

/* Tells ThreadPoolExecutors apart quickly, as there can be thousands. We do not hash the executor itself: the
 * application may have locked it, and revoking a biased lock takes a safepoint. */
static jint hash_of(JNIEnv *jni, jobject pool)
{
    jobject control = object_field(jni, pool, "ctl", ATOMIC_INTEGER);
    jint hash = 0;
    if (!control || (*jvm_env.jvmti)->GetObjectHashCode(jvm_env.jvmti, control, &hash) != JVMTI_ERROR_NONE)
        return 0;
    return hash;
}

/* False if memory is short. */
static bool find_free_id(struct jvm_executors *executors, uint32_t *id)
{
    for (*id = 0; *id < executors->capacity; ++*id)
        if (!executors->slots[*id].executor)
            return true;
    uint32_t capacity = 2 * executors->capacity + 8;
    struct slot *slots = oom_check(realloc(executors->slots, capacity * sizeof *slots));
    if (!slots)
        return false;
    for (uint32_t i = executors->capacity; i < capacity; i++)
        slots[i] = (struct slot){0};
    executors->slots = slots;
    executors->capacity = capacity;
    return true;
}

/* NULL if memory is short. */
static struct executor *open_executor(JNIEnv *jni, jobject pool, enum executor_kind kind)
{
    struct executor *executor = oom_check(calloc(1, sizeof *executor));
    if (!executor)
        return NULL;
    executor->object = oom_check((*jni)->NewGlobalRef(jni, pool));
    if (!executor->object) {
        free(executor);
        return NULL;
    }
    if (readers[kind].open(jni, executor))
        executor->kind = kind;
    return executor;
}

static bool find_or_add(JNIEnv *jni, struct jvm_executors *executors, jthread thread, uint32_t *id)
{
    enum executor_kind kind = EXECUTOR_NONE;
    jobject pool = executor_of_thread(jni, thread, &kind);
    if (!pool)
        return false;
    jint hash = hash_of(jni, pool);
    for (*id = 0; *id < executors->capacity; ++*id) {
        const struct slot *slot = &executors->slots[*id];
        if (slot->hash == hash && slot->executor && (*jni)->IsSameObject(jni, slot->executor->object, pool))
            return true;
    }
    if (!find_free_id(executors, id))
        return false;
    executors->slots[*id] = (struct slot){.executor = open_executor(jni, pool, kind), .hash = hash};
    return executors->slots[*id].executor != NULL;
}

bool jvm_executors_find(struct jvm_executors *executors, const struct jvm_thread *thread, uint32_t *id)
{
    JNIEnv *jni = current_jni();
    struct thread_entry *entry = thread_entry_pin(thread);
    if (!entry)
        return false;
    bool is_found = false;
    if (jni_push_frame(jni, EXECUTOR_LOCAL_REFERENCES)) {
        is_found = find_or_add(jni, executors, thread_entry_object(entry), id);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    thread_entry_unpin(jni, entry);
    return is_found;
}

const char *jvm_executors_unreadable(const struct jvm_executors *executors)
{
    return executors->unreadable;
}

static void note_unreadable(JNIEnv *jni, struct jvm_executors *executors, const struct executor *executor)
{
    bool is_own_queue =
        executor->kind != EXECUTOR_NONE && executor->queue.object && executor->queue.kind != QUEUE_DELAYED;
    jobject object = is_own_queue ? executor->queue.object : executor->object;
    class_name_of(jni, object, executors->unreadable, sizeof executors->unreadable);
}

struct jvm_executor_reading jvm_executors_read(struct jvm_executors *executors, uint32_t id, bool is_whole)
{
    JNIEnv *jni = current_jni();
    struct executor *executor = executors->slots[id].executor;
    struct jvm_executor_reading reading = {.waiting_tasks = -1, .count = JVM_TASKS_UNKNOWN};
    if (!jni_push_frame(jni, EXECUTOR_LOCAL_REFERENCES)) {
        reading.count = JVM_TASKS_NOT_COUNTED;
        return reading;
    }
    if (executor->kind != EXECUTOR_NONE)
        readers[executor->kind].read(jni, executor, is_whole, &reading);
    reading.is_slow = task_queue_is_slow(&executor->queue, reading.waiting_tasks);
    if (reading.waiting_tasks < 0 && executors->unreadable[0] == '\0')
        note_unreadable(jni, executors, executor);
    (*jni)->PopLocalFrame(jni, NULL);
    return reading;
}
