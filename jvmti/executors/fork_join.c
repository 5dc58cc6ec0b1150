/* Reads a ForkJoinPool. It has a queue for each worker, and some for the tasks that other threads submit. Its
 * own count of steals stands still while a worker keeps finding tasks, so we count how far each queue's
 * `base` moves. That misses the tasks that a worker takes back from the top of its own queue, as it does
 * unless the pool is in async mode. */
#include <stdlib.h>

#include "base/oom.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/executors/executor.h"
#include "jvmti/executors/fields.h"

#define POOL_CLASS "Ljava/util/concurrent/ForkJoinPool;"
#define QUEUE_ARRAY "[Ljava/util/concurrent/ForkJoinPool$WorkQueue;"

enum { PARALLELISM_MASK = 0xffff };

/* The queue that was last seen at one index of the pool's array. */
struct fork_join_slot {
    jint hash; /* its identity hash, which is never 0; 0 if there was none */
    jint base;
};

struct queue_walk {
    JNIEnv *jni;
    bool is_fifo;
    jfieldID base;
    jfieldID top;
    jfieldID owner;

    int64_t waiting_tasks;
    uint64_t taken_tasks;
    bool has_missed_tasks;
};

/* The array has this name from JDK 17 on. NULL on JDK 8 until the pool has started. */
static jobjectArray queues_of(JNIEnv *jni, jobject pool)
{
    jobjectArray queues = object_field(jni, pool, "queues", QUEUE_ARRAY);
    return queues ? queues : object_field(jni, pool, "workQueues", QUEUE_ARRAY);
}

/* The word with the pool's flags. Before JDK 19, its low half is the parallelism. */
static bool read_mode(JNIEnv *jni, jobject pool, jlong *mode)
{
    jint word = 0;
    if (!int_field(jni, pool, "mode", &word) && !int_field(jni, pool, "config", &word))
        return long_field(jni, pool, "config", mode);
    *mode = word;
    return true;
}

static jint parallelism_of(JNIEnv *jni, jobject pool)
{
    jint parallelism = 0;
    jlong mode = 0;
    if (!int_field(jni, pool, "parallelism", &parallelism) && read_mode(jni, pool, &mode))
        parallelism = (jint)(mode & PARALLELISM_MASK);
    return parallelism;
}

bool fork_join_open(JNIEnv *jni, struct executor *executor)
{
    jobject pool = executor->object;
    jint fifo_flag = constant_of(jni, pool, POOL_CLASS, "FIFO");
    if (fifo_flag == 0)
        fifo_flag = constant_of(jni, pool, POOL_CLASS, "FIFO_QUEUE"); /* JDK 8 */
    jlong mode = 0;
    if (!read_mode(jni, pool, &mode))
        return false;
    executor->fork_join.is_fifo = mode & fifo_flag;
    return queues_of(jni, pool) && field_of(jni, pool, "ctl", "J");
}

void fork_join_close(struct executor *executor)
{
    free(executor->fork_join.slots);
}

/* False if memory is short. */
static bool fit_slots(struct executor *executor, jsize count)
{
    if (count == executor->fork_join.slot_count)
        return true;
    struct fork_join_slot *slots = oom_check(calloc((size_t)count + 1, sizeof *slots));
    if (!slots)
        return false;
    free(executor->fork_join.slots);
    executor->fork_join.slots = slots;
    executor->fork_join.slot_count = count;
    executor->has_count = false;
    return true;
}

static bool find_queue_fields(struct queue_walk *walk, jobject queue)
{
    walk->base = field_of(walk->jni, queue, "base", "I");
    walk->top = field_of(walk->jni, queue, "top", "I");
    walk->owner = field_of(walk->jni, queue, "owner", "L");
    return walk->base && walk->top && walk->owner;
}

static void visit_queue(struct queue_walk *walk, jobject queue, struct fork_join_slot *slot)
{
    JNIEnv *jni = walk->jni;
    /* The indexes wrap around. With `top` read first, a race can only make the queue seem shorter. */
    jint top = (*jni)->GetIntField(jni, queue, walk->top);
    jint base = (*jni)->GetIntField(jni, queue, walk->base);
    int32_t length = (int32_t)((uint32_t)top - (uint32_t)base);
    if (length > 0)
        walk->waiting_tasks += length;

    jobject owner = (*jni)->GetObjectField(jni, queue, walk->owner);
    bool is_submissions = owner == NULL;
    (*jni)->DeleteLocalRef(jni, owner);
    if (!is_submissions && !walk->is_fifo) {
        walk->has_missed_tasks |= length > 0;
        return;
    }
    jint hash = 0;
    if ((*jvm_env.jvmti)->GetObjectHashCode(jvm_env.jvmti, queue, &hash) != JVMTI_ERROR_NONE)
        hash = 0;
    int32_t step = (int32_t)((uint32_t)base - (uint32_t)slot->base);
    if (hash != 0 && hash == slot->hash && step >= 0)
        walk->taken_tasks += (uint64_t)step;
    else
        walk->has_missed_tasks = true;
    *slot = (struct fork_join_slot){.hash = hash, .base = base};
}

/* The low half of `ctl` names the first of the idle workers. */
static bool has_idle_worker(JNIEnv *jni, jobject pool)
{
    jlong control = 0;
    long_field(jni, pool, "ctl", &control);
    return (uint32_t)control != 0;
}

void fork_join_read(JNIEnv *jni, struct executor *executor, bool is_whole,
                    struct jvm_executor_reading *reading)
{
    if (is_whole)
        reading->limit = parallelism_of(jni, executor->object);
    jobjectArray queues = queues_of(jni, executor->object);
    if (!queues || !fit_slots(executor, (*jni)->GetArrayLength(jni, queues)))
        return;
    struct queue_walk walk = {.jni = jni, .is_fifo = executor->fork_join.is_fifo};
    for (jsize i = 0; i < executor->fork_join.slot_count; i++) {
        jobject queue = (*jni)->GetObjectArrayElement(jni, queues, i);
        if (!queue)
            continue;
        if (!walk.base && !find_queue_fields(&walk, queue))
            return;
        visit_queue(&walk, queue, &executor->fork_join.slots[i]);
        (*jni)->DeleteLocalRef(jni, queue);
    }
    reading->waiting_tasks = walk.waiting_tasks;
    reading->is_full = walk.waiting_tasks > 0 && !has_idle_worker(jni, executor->object);
    if (executor->has_count && !walk.has_missed_tasks) {
        reading->count = JVM_TASKS_COUNTED;
        reading->started_tasks = walk.taken_tasks;
    }
    executor->has_count = true;
}
