/* Follows the fields from a Thread to the executor that it works for. */
#pragma once

#include <jvmti.h>

enum executor_kind {
    EXECUTOR_NONE,
    EXECUTOR_THREAD_POOL, /* the JDK's ThreadPoolExecutor, or Tomcat's copy of it */
    EXECUTOR_FORK_JOIN,
    EXECUTOR_JETTY,
};

/* A local reference to the executor of a platform thread, or NULL. It leaves up to 8 local references behind.
 * A control function (see jvm.h). */
jobject executor_of_thread(JNIEnv *jni, jthread thread, enum executor_kind *kind);
