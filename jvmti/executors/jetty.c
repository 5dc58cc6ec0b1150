/* Reads Jetty's QueuedThreadPool. It does not count its tasks, but its usual queue is a ring, whose head
 * moves by one for each task that is taken. */
#include "base/clock.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/executors/executor.h"
#include "jvmti/executors/fields.h"

/* The head could go round the ring unseen. So we trust a step only if the ring would have been large enough
 * for several times the highest recent rate, and for this rate at least. */
#define MIN_ASSUMED_TASKS_PER_NS (10000.0 / NS_PER_S)
#define RATE_MARGIN 4
#define PEAK_DECAY 0.95 /* for each reading */

bool jetty_open(JNIEnv *jni, struct executor *executor)
{
    executor->queue = task_queue_open(jni, object_field(jni, executor->object, "_jobs", "L"));
    return executor->queue.object && field_of(jni, executor->object, "_maxThreads", "I");
}

/* `_indexes` has the head at the end of its first half, and the tail at the end of its second. */
static bool read_ring(JNIEnv *jni, jobject queue, jint *head, jint *capacity)
{
    jintArray indexes = object_field(jni, queue, "_indexes", "[I");
    jobjectArray elements = object_field(jni, queue, "_elements", "[L");
    jsize length = indexes ? (*jni)->GetArrayLength(jni, indexes) : 0;
    if (length < 2 || !elements)
        return false;
    (*jni)->GetIntArrayRegion(jni, indexes, length / 2 - 1, 1, head);
    if (jni_threw(jni))
        return false;
    *capacity = (*jni)->GetArrayLength(jni, elements);
    /* A ring that grows gets a new array, and its head starts again at 0. */
    bool has_grown = !(*jni)->IsSameObject(jni, elements, object_field(jni, queue, "_elements", "[L"));
    return !has_grown && *head >= 0 && *head < *capacity;
}

static void count_step(struct executor *executor, int64_t step, int64_t gap_ns,
                       struct jvm_executor_reading *reading)
{
    double *peak = &executor->jetty.peak_tasks_per_ns;
    double rate = (double)step / (double)gap_ns;
    *peak *= PEAK_DECAY;
    if (rate > *peak)
        *peak = rate;
    double capacity = executor->jetty.capacity;
    if (RATE_MARGIN * *peak * (double)gap_ns < capacity &&
        MIN_ASSUMED_TASKS_PER_NS * (double)gap_ns < capacity) {
        reading->count = JVM_TASKS_COUNTED;
        reading->started_tasks = (uint64_t)step;
    }
}

static void count_tasks(JNIEnv *jni, struct executor *executor, struct jvm_executor_reading *reading)
{
    jint head = 0;
    jint capacity = 0;
    bool had_count = executor->has_count;
    executor->has_count = read_ring(jni, executor->queue.object, &head, &capacity);
    int64_t now_ns = monotonic_ns();
    int64_t gap_ns = now_ns - executor->jetty.read_ns;
    if (had_count && executor->has_count && capacity == executor->jetty.capacity && gap_ns > 0)
        count_step(executor, ((int64_t)head - executor->jetty.head + capacity) % capacity, gap_ns, reading);
    executor->jetty.head = head;
    executor->jetty.capacity = capacity;
    executor->jetty.read_ns = now_ns;
}

/* The low half of `_counts` is the idle threads less the queued tasks. Old versions lack it. */
static bool has_spare_thread(JNIEnv *jni, jobject pool)
{
    jlong counts = 0;
    if (!long_field(jni, object_field(jni, pool, "_counts", "L"), "value", &counts))
        return false;
    return (int32_t)(uint32_t)counts >= 0;
}

void jetty_read(JNIEnv *jni, struct executor *executor, bool is_whole, struct jvm_executor_reading *reading)
{
    reading->waiting_tasks = task_queue_length(jni, &executor->queue);
    reading->is_full = reading->waiting_tasks > 0 && !has_spare_thread(jni, executor->object);
    count_tasks(jni, executor, reading);
    if (is_whole)
        int_field(jni, executor->object, "_maxThreads", &reading->limit);
}
