#include "jvmti/executors/task_queue.h"

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/executors/fields.h"

#define JUC "Ljava/util/concurrent/"
#define CONDITION JUC "locks/Condition;"

enum {
    MAX_TRANSFER_NODES = 20000, /* about 2 ms of work */
    EXACT_HEAP_SLOTS = 1023,    /* the first ten levels of a heap */
    FUTURE_IS_NEW = 0,          /* FutureTask.state */
};

/* A local reference to the object whose int field *size is the queue's length, or NULL. Many libraries copy
 * one of the JDK's queues, so we go by the fields rather than by the class. */
static jobject find_counter(JNIEnv *jni, jobject queue, jfieldID *size)
{
    jobject atomic = NULL;
    if (class_extends(jni, queue, "/util/BlockingArrayQueue;")) /* Jetty's */
        atomic = object_field(jni, queue, "_size", ATOMIC_INTEGER);
    else if (field_of(jni, queue, "notEmpty", CONDITION))
        atomic = object_field(jni, queue, "count", ATOMIC_INTEGER); /* LinkedBlockingQueue */
    else
        return NULL;
    if (atomic) {
        *size = field_of(jni, atomic, "value", "I");
        return atomic;
    }
    if (class_extends(jni, queue, JUC "PriorityBlockingQueue;"))
        *size = field_of(jni, queue, "size", "I");
    else
        *size = field_of(jni, queue, "count", "I"); /* ArrayBlockingQueue and LinkedBlockingDeque */
    return queue;
}

/* A subclass may refuse tasks although it has room, to make its executor grow. */
static bool never_refuses(JNIEnv *jni, jobject queue)
{
    if (class_is(jni, queue, JUC "LinkedBlocking")) {
        jint capacity = 0;
        return int_field(jni, queue, "capacity", &capacity) && capacity == INT32_MAX;
    }
    return class_is(jni, queue, JUC "PriorityBlockingQueue;") ||
           class_is(jni, queue, JUC "LinkedTransferQueue;") || class_is(jni, queue, "$DelayedWorkQueue;");
}

static enum queue_kind find_kind(JNIEnv *jni, struct task_queue *queue)
{
    jobject object = queue->object;
    if (class_extends(jni, object, JUC "SynchronousQueue;"))
        return QUEUE_HAND_OFF;
    if (class_extends(jni, object, JUC "LinkedTransferQueue;"))
        return field_of(jni, object, "head", "L") ? QUEUE_TRANSFER : QUEUE_UNKNOWN;
    if (class_is(jni, object, JUC "ScheduledThreadPoolExecutor$DelayedWorkQueue;")) {
        queue->size = field_of(jni, object, "size", "I");
        return queue->size && field_of(jni, object, "queue", "[L") ? QUEUE_DELAYED : QUEUE_UNKNOWN;
    }
    queue->counter = (*jni)->NewGlobalRef(jni, find_counter(jni, object, &queue->size));
    return queue->counter && queue->size ? QUEUE_COUNTED : QUEUE_UNKNOWN;
}

struct task_queue task_queue_open(JNIEnv *jni, jobject object)
{
    struct task_queue queue = {.object = (*jni)->NewGlobalRef(jni, object)};
    queue.kind = find_kind(jni, &queue);
    queue.never_refuses = never_refuses(jni, object);
    queue.refuses_first = queue.kind == QUEUE_HAND_OFF || class_extends(jni, object, "/TaskQueue;");
    jobject condition =
        object_field(jni, object, queue.kind == QUEUE_DELAYED ? "available" : "notEmpty", CONDITION);
    queue.first_waiter = field_of(jni, condition, "firstWaiter", "L");
    if (queue.first_waiter)
        queue.condition = (*jni)->NewGlobalRef(jni, condition);
    return queue;
}

void task_queue_close(JNIEnv *jni, struct task_queue *queue)
{
    (*jni)->DeleteGlobalRef(jni, queue->object);
    (*jni)->DeleteGlobalRef(jni, queue->counter);
    (*jni)->DeleteGlobalRef(jni, queue->condition);
    *queue = (struct task_queue){0};
}

/* A node that holds a task has isData and an item. The list holds either such nodes or waiting workers, after
 * some nodes that have been matched. A node that has left the list points to itself. */
static int64_t count_transfer_nodes(JNIEnv *jni, jobject queue)
{
    jobject node = object_field(jni, queue, "head", "L");
    jfieldID is_data = field_of(jni, node, "isData", "Z");
    jfieldID item = field_of(jni, node, "item", "Ljava/lang/Object;");
    jfieldID next = field_of(jni, node, "next", JUC "LinkedTransferQueue$");
    if (node && !(is_data && item && next))
        return -1;
    int64_t count = 0;
    for (int steps = 0; node; steps++) {
        if (steps == MAX_TRANSFER_NODES)
            return -1;
        jobject task = (*jni)->GetObjectField(jni, node, item);
        bool holds_data = (*jni)->GetBooleanField(jni, node, is_data);
        if (!holds_data && !task)
            return 0;
        if (holds_data && task && !(*jni)->IsSameObject(jni, task, node))
            count++;
        (*jni)->DeleteLocalRef(jni, task);
        jobject following = (*jni)->GetObjectField(jni, node, next);
        if ((*jni)->IsSameObject(jni, following, node)) {
            (*jni)->DeleteLocalRef(jni, following);
            following = object_field(jni, queue, "head", "L");
            count = 0;
        }
        (*jni)->DeleteLocalRef(jni, node);
        node = following;
    }
    return count;
}

/* A DelayedWorkQueue is a binary heap by due time, so the tasks that are due form a tree at its top. */
struct heap_walk {
    JNIEnv *jni;
    jobjectArray slots;
    int64_t size;
    int64_t now_ns; /* System.nanoTime is CLOCK_MONOTONIC */
    jclass task_type;
    jfieldID time;
    jfieldID state;
    bool has_foreign_task; /* a subclass of the executor has wrapped a task, whose time we cannot read */
};

enum slot_state { SLOT_NOT_DUE, SLOT_CANCELLED, SLOT_WAITS };

static enum slot_state read_slot(struct heap_walk *walk, int64_t index)
{
    JNIEnv *jni = walk->jni;
    jobject task = index < walk->size ? (*jni)->GetObjectArrayElement(jni, walk->slots, (jsize)index) : NULL;
    if (!task)
        return SLOT_NOT_DUE;
    if (!walk->task_type && class_is(jni, task, JUC "ScheduledThreadPoolExecutor$ScheduledFutureTask;")) {
        walk->task_type = (*jni)->GetObjectClass(jni, task);
        walk->time = field_of(jni, task, "time", "J");
        walk->state = field_of(jni, task, "state", "I");
    }
    enum slot_state state = SLOT_NOT_DUE;
    if (!walk->time || !walk->state || !(*jni)->IsInstanceOf(jni, task, walk->task_type)) {
        walk->has_foreign_task = true;
    } else {
        uint64_t overdue_ns = (uint64_t)walk->now_ns - (uint64_t)(*jni)->GetLongField(jni, task, walk->time);
        if (overdue_ns <= INT64_MAX) /* the time of a very long delay wraps around */
            state =
                (*jni)->GetIntField(jni, task, walk->state) == FUTURE_IS_NEW ? SLOT_WAITS : SLOT_CANCELLED;
    }
    (*jni)->DeleteLocalRef(jni, task);
    return state;
}

/* Below the first levels, it follows one random child and counts that one twice. This bounds the work, and is
 * right on average. */
static int64_t count_due_from(struct heap_walk *walk, int64_t index) // NOLINT(misc-no-recursion): 31 levels
{
    enum slot_state state = read_slot(walk, index);
    if (state == SLOT_NOT_DUE)
        return 0;
    int64_t own = state == SLOT_WAITS;
    int64_t left = 2 * index + 1;
    if (left < EXACT_HEAP_SLOTS)
        return own + count_due_from(walk, left) + count_due_from(walk, left + 1);
    int64_t side = (int64_t)(random_at((uint64_t)walk->now_ns, (uint64_t)index) % 2);
    return own + 2 * count_due_from(walk, left + side);
}

static int64_t count_due_tasks(JNIEnv *jni, const struct task_queue *queue)
{
    struct heap_walk walk = {.jni = jni, .size = (*jni)->GetIntField(jni, queue->object, queue->size)};
    if (walk.size == 0)
        return 0;
    walk.slots = object_field(jni, queue->object, "queue", "[L");
    jsize capacity = walk.slots ? (*jni)->GetArrayLength(jni, walk.slots) : 0;
    if (walk.size > capacity)
        walk.size = capacity;
    walk.now_ns = monotonic_ns();
    int64_t count = count_due_from(&walk, 0);
    if (walk.has_foreign_task)
        return -1;
    return count < walk.size ? count : walk.size;
}

int64_t task_queue_length(JNIEnv *jni, const struct task_queue *queue)
{
    switch (queue->kind) {
    case QUEUE_HAND_OFF:
        return 0;
    case QUEUE_COUNTED:
        return (*jni)->GetIntField(jni, queue->counter, queue->size);
    case QUEUE_TRANSFER:
        return count_transfer_nodes(jni, queue->object);
    case QUEUE_DELAYED:
        return count_due_tasks(jni, queue);
    case QUEUE_UNKNOWN:
        break;
    }
    return -1;
}

bool task_queue_is_slow(const struct task_queue *queue, int64_t length)
{
    const int64_t many_tasks = 256;
    bool is_walked = queue->kind == QUEUE_TRANSFER || queue->kind == QUEUE_DELAYED;
    return is_walked && (length < 0 || length > many_tasks);
}

bool task_queue_has_taker(JNIEnv *jni, const struct task_queue *queue)
{
    return queue->condition && (*jni)->GetObjectField(jni, queue->condition, queue->first_waiter) != NULL;
}
