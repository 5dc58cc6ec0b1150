/* Reads the length of an executor's BlockingQueue. All are control functions (see jvm.h). */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

enum queue_kind {
    QUEUE_UNKNOWN,
    QUEUE_HAND_OFF, /* SynchronousQueue, which holds nothing */
    QUEUE_COUNTED,  /* it keeps its length in a field */
    QUEUE_TRANSFER, /* LinkedTransferQueue, whose nodes must be counted */
    QUEUE_DELAYED,  /* of a scheduled pool; only the tasks that are due count */
};

/* The references are global. */
struct task_queue {
    enum queue_kind kind;
    jobject object;
    jobject counter; /* holds the field `size`: the queue itself or an AtomicInteger */
    jfieldID size;
    jobject condition; /* on which idle workers wait, or NULL */
    jfieldID first_waiter;
    bool never_refuses; /* so a ThreadPoolExecutor does not grow past its core size */
    bool refuses_first; /* so a ThreadPoolExecutor grows to its maximum before a task waits */
};

/* object may be NULL. The kind is QUEUE_UNKNOWN on any failure. Either way, the queue must be closed. */
struct task_queue task_queue_open(JNIEnv *jni, jobject object);
void task_queue_close(JNIEnv *jni, struct task_queue *queue);

/* Below 0 if it is not known. */
int64_t task_queue_length(JNIEnv *jni, const struct task_queue *queue);

/* Whether it took long to find that length. */
bool task_queue_is_slow(const struct task_queue *queue, int64_t length);

/* Whether a worker waits for a task. False if the queue does not show that. */
bool task_queue_has_taker(JNIEnv *jni, const struct task_queue *queue);
