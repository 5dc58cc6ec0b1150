/* Reads the executors that threads work for: the JDK's and Tomcat's ThreadPoolExecutor, ForkJoinPool and
 * Jetty's QueuedThreadPool. It reads their fields, and so runs no Java code and takes none of their locks.
 * Part of jvmti/jvm.h, which defines the terms used here. All are control functions that call into the JVM,
 * unless a comment says otherwise. */
#pragma once

#include "jvmti/jvm/threads.h"

enum { JVM_CLASS_NAME_BYTES = 120 };

/* A set of executors, each with a small id. It keeps them alive until they are removed. */
struct jvm_executors;

struct jvm_executors *jvm_executors_new(void); /* NULL if memory is short; does not call into the JVM */
void jvm_executors_free(struct jvm_executors *executors); /* accepts NULL */

/* Sets *id to the thread's executor, which is added if it is new. False if the thread works for none, or if
 * memory is short. */
bool jvm_executors_find(struct jvm_executors *executors, const struct jvm_thread *thread, uint32_t *id);

/* A later executor may get the id. */
void jvm_executors_remove(struct jvm_executors *executors, uint32_t id);

/* The class of an executor or a queue whose length could not be read, or "". It fits into
 * JVM_CLASS_NAME_BYTES. Does not call into the JVM. */

const char *jvm_executors_unreadable(const struct jvm_executors *executors);

enum jvm_task_count {
    JVM_TASKS_NOT_COUNTED, /* a later reading will cover this time too */
    JVM_TASKS_COUNTED,
    JVM_TASKS_UNKNOWN, /* the time since the last count is not covered, and a new count begins now */
};

enum jvm_workers {
    JVM_WORKERS_UNKNOWN,
    JVM_WORKERS_IDLE,
    JVM_WORKERS_HAVE_ROOM,      /* some are busy, but the next task would get an idle thread or a new one */
    JVM_WORKERS_BUSY,           /* all are busy, and one has finished a task before */
    JVM_WORKERS_IN_FIRST_TASKS, /* all are busy with their first task */
};

struct jvm_executor_reading {
    int64_t waiting_tasks; /* those in its queue that are due; below 0 if that is not known */
    bool is_full;          /* tasks wait, and no thread is free to take them */
    bool is_slow;          /* the queue is long, and its tasks had to be counted one by one */
    enum jvm_task_count count;
    uint64_t started_tasks; /* since the last count, with JVM_TASKS_COUNTED */

    /* Only in a whole reading: */
    int32_t limit; /* the most threads that it would start for its tasks; 0 if that is not known */
    enum jvm_workers workers;
    bool has_finished_none; /* a ThreadPoolExecutor has never finished a task; only if workers is known */
};

/* A whole reading takes time for each worker. Any other takes less than a microsecond for most executors. */
struct jvm_executor_reading jvm_executors_read(struct jvm_executors *executors, uint32_t id, bool is_whole);
