/* One executor, and the reader of each kind. Only for the files in this folder. */
#pragma once

#include "jvmti/executors/find.h"
#include "jvmti/executors/task_queue.h"
#include "jvmti/jvm.h"

struct executor {
    enum executor_kind kind; /* EXECUTOR_NONE if its fields are not as expected */
    jobject object;          /* a global reference */
    struct task_queue queue; /* not for a ForkJoinPool */
    bool has_count;          /* the last count, below, is valid */
    union {
        struct {
            int64_t started_tasks;
        } thread_pool;
        struct {
            jint head;
            jint capacity;
            int64_t read_ns;
            double peak_tasks_per_ns;
        } jetty;
        struct {
            bool is_fifo;
            jsize slot_count;
            struct fork_join_slot *slots;
        } fork_join;
    };
};

/* An `open` function finds executor->object set, and returns whether its fields are as expected. A `read`
 * function finds *reading set to "nothing is known". Both run in a frame for this many local references. */
enum { EXECUTOR_LOCAL_REFERENCES = 32 };

bool thread_pool_open(JNIEnv *jni, struct executor *executor);
void thread_pool_read(JNIEnv *jni, struct executor *executor, bool is_whole,
                      struct jvm_executor_reading *reading);

bool fork_join_open(JNIEnv *jni, struct executor *executor);
void fork_join_read(JNIEnv *jni, struct executor *executor, bool is_whole,
                    struct jvm_executor_reading *reading);
void fork_join_close(struct executor *executor);

bool jetty_open(JNIEnv *jni, struct executor *executor);
void jetty_read(JNIEnv *jni, struct executor *executor, bool is_whole, struct jvm_executor_reading *reading);
