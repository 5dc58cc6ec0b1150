/* Reads the JDK's ThreadPoolExecutor, and Tomcat's copy of it. */
#include "jvmti/env/jni_util.h"
#include "jvmti/executors/executor.h"
#include "jvmti/executors/fields.h"

enum { WORKER_IS_LOCKED = 1 }; /* Worker.state; a Worker holds its own lock while it runs a task */

struct worker_walk {
    JNIEnv *jni;
    jclass worker_type;
    jfieldID node_key;
    jfieldID node_next;
    jfieldID completed_tasks;
    jfieldID state;
    jint size; /* of the set */

    jint workers;
    jint busy_workers;
    jlong finished_tasks;
};

/* The HashMap behind the executor's set of workers. */
static jobject worker_map_of(JNIEnv *jni, jobject pool)
{
    return object_field(jni, object_field(jni, pool, "workers", "Ljava/util/HashSet;"), "map", "L");
}

/* The object whose `state` is not 0 while the set of workers changes. */
static jobject main_lock_of(JNIEnv *jni, jobject pool)
{
    return object_field(jni, object_field(jni, pool, "mainLock", "L"), "sync", "L");
}

bool thread_pool_open(JNIEnv *jni, struct executor *executor)
{
    jobject pool = executor->object;
    executor->queue = task_queue_open(jni, object_field(jni, pool, "workQueue", "L"));
    return executor->queue.object && field_of(jni, pool, "corePoolSize", "I") &&
           field_of(jni, pool, "maximumPoolSize", "I") && field_of(jni, pool, "completedTaskCount", "J") &&
           worker_map_of(jni, pool) && main_lock_of(jni, pool);
}

static bool find_worker_fields(struct worker_walk *walk, jobject node)
{
    JNIEnv *jni = walk->jni;
    walk->node_key = field_of(jni, node, "key", "Ljava/lang/Object;");
    walk->node_next = field_of(jni, node, "next", "Ljava/util/HashMap$Node;");
    if (!walk->node_key || !walk->node_next)
        return false;
    jobject worker = (*jni)->GetObjectField(jni, node, walk->node_key);
    walk->completed_tasks = field_of(jni, worker, "completedTasks", "J");
    walk->state = field_of(jni, worker, "state", "I");
    if (!walk->completed_tasks || !walk->state)
        return false;
    walk->worker_type = (*jni)->GetObjectClass(jni, worker);
    return true;
}

/* Visits one bin of the HashMap, and deletes the local reference node. */
static bool visit_bin(struct worker_walk *walk, jobject node)
{
    JNIEnv *jni = walk->jni;
    if (node && !walk->worker_type && !find_worker_fields(walk, node))
        return false;
    for (; node; node = jni_follow_field(jni, node, walk->node_next)) {
        jobject worker = (*jni)->GetObjectField(jni, node, walk->node_key);
        if (walk->workers == walk->size || !worker || !(*jni)->IsInstanceOf(jni, worker, walk->worker_type))
            return false;
        walk->workers++;
        walk->finished_tasks += (*jni)->GetLongField(jni, worker, walk->completed_tasks);
        walk->busy_workers += (*jni)->GetIntField(jni, worker, walk->state) == WORKER_IS_LOCKED;
        (*jni)->DeleteLocalRef(jni, worker);
    }
    return true;
}

static bool is_free(JNIEnv *jni, jobject lock)
{
    jint state = 0;
    return int_field(jni, lock, "state", &state) && state == 0;
}

/* Adds up the workers, and sets *retired_tasks to the tasks of those that have ended. False if a worker was
 * added or removed meanwhile, since it could then be missed or counted twice. */
static bool walk_workers(struct worker_walk *walk, jobject pool, jlong *retired_tasks)
{
    JNIEnv *jni = walk->jni;
    jobject map = worker_map_of(jni, pool);
    jobject lock = main_lock_of(jni, pool);
    jint changes_before = 0;
    if (!int_field(jni, map, "modCount", &changes_before) || !is_free(jni, lock))
        return false;
    long_field(jni, pool, "completedTaskCount", retired_tasks);
    int_field(jni, map, "size", &walk->size);
    jobjectArray bins = object_field(jni, map, "table", "[Ljava/util/HashMap$Node;");
    jsize bin_count = bins ? (*jni)->GetArrayLength(jni, bins) : 0;
    for (jsize i = 0; i < bin_count && walk->workers < walk->size; i++)
        if (!visit_bin(walk, (*jni)->GetObjectArrayElement(jni, bins, i)))
            return false;
    if (walk->workers != walk->size || !is_free(jni, lock))
        return false;
    jint changes_after = 0;
    int_field(jni, map, "modCount", &changes_after);
    return changes_after == changes_before;
}

/* A task that is just ending can be counted as both finished and running, so the total may fall back. */
static void count_tasks(struct executor *executor, int64_t started_tasks,
                        struct jvm_executor_reading *reading)
{
    int64_t *last = &executor->thread_pool.started_tasks;
    reading->count = executor->has_count ? JVM_TASKS_COUNTED : JVM_TASKS_UNKNOWN;
    executor->has_count = true;
    if (started_tasks > *last) {
        reading->started_tasks = (uint64_t)(started_tasks - *last);
        *last = started_tasks;
    }
}

static enum jvm_workers state_of_workers(const struct worker_walk *walk, jint eager_size)
{
    if (walk->busy_workers == 0)
        return JVM_WORKERS_IDLE;
    if (walk->busy_workers < walk->workers || walk->workers < eager_size)
        return JVM_WORKERS_HAVE_ROOM;
    return walk->finished_tasks > 0 ? JVM_WORKERS_BUSY : JVM_WORKERS_IN_FIRST_TASKS;
}

void thread_pool_read(JNIEnv *jni, struct executor *executor, bool is_whole,
                      struct jvm_executor_reading *reading)
{
    const struct task_queue *queue = &executor->queue;
    reading->waiting_tasks = task_queue_length(jni, queue);
    reading->is_full = reading->waiting_tasks > 0 && !task_queue_has_taker(jni, queue);
    reading->count = JVM_TASKS_NOT_COUNTED;
    if (!is_whole)
        return;

    /* An executor grows past its core size only when the queue refuses a task. */
    jint core_size = 0;
    jint max_size = 0;
    int_field(jni, executor->object, "corePoolSize", &core_size);
    int_field(jni, executor->object, "maximumPoolSize", &max_size);
    if (core_size < 1)
        core_size = 1;
    reading->limit = queue->never_refuses ? core_size : max_size;

    struct worker_walk walk = {.jni = jni};
    jlong retired_tasks = 0;
    if (!walk_workers(&walk, executor->object, &retired_tasks))
        return;
    walk.finished_tasks += retired_tasks;
    count_tasks(executor, walk.finished_tasks + walk.busy_workers, reading);
    reading->has_finished_none = walk.finished_tasks == 0;
    reading->workers = state_of_workers(&walk, queue->refuses_first ? max_size : core_size);
}
