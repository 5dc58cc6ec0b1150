/* Reads the executor that a thread works for. Part of jvmti/jvm.h, which defines the terms used here. */
#pragma once

#include "jvmti/jvm/threads.h"

struct jvm_executor {
    int64_t waiting_tasks;  /* in its queue; below 0 if the queue is of an unknown kind */
    int64_t finished_tasks; /* by this thread */
    bool has_room;          /* the next task would get an idle thread or a new one */
};

/* False unless the thread is a worker of the JDK's or Tomcat's ThreadPoolExecutor. Reads fields, and so runs
 * no Java code and takes none of the executor's locks. A control function; calls into the JVM. */
bool jvm_read_executor(const struct jvm_thread *thread, struct jvm_executor *executor);
