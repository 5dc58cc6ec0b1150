#include "jvmti/executors/find.h"

#include "jvmti/env/jvmti_env.h"
#include "jvmti/executors/fields.h"

#define RUNNABLE "Ljava/lang/Runnable;"

enum { MAX_WRAPPERS = 3 }; /* Runnables that a thread factory has put around the executor's own */

static jobject runnable_of(JNIEnv *jni, jthread thread)
{
    jobject task = NULL;
    if (jvm_env.jdk_version >= 19)
        task = object_field(jni, object_field(jni, thread, "holder", "Ljava/lang/Thread$"), "task", RUNNABLE);
    else
        task = object_field(jni, thread, "target", RUNNABLE);
    if (!task) /* a subclass of Thread may keep it in a field of its own */
        task = object_field(jni, thread, NULL, RUNNABLE);
    return task;
}

static enum executor_kind kind_of_runnable(JNIEnv *jni, jobject task)
{
    if (class_is(jni, task, "/ThreadPoolExecutor$Worker;"))
        return EXECUTOR_THREAD_POOL;
    if (class_is(jni, task, "/util/thread/QueuedThreadPool$"))
        return EXECUTOR_JETTY;
    return EXECUTOR_NONE;
}

jobject executor_of_thread(JNIEnv *jni, jthread thread, enum executor_kind *kind)
{
    if (class_extends(jni, thread, "Ljava/util/concurrent/ForkJoinWorkerThread;")) {
        *kind = EXECUTOR_FORK_JOIN;
        return object_field(jni, thread, "pool", "Ljava/util/concurrent/ForkJoinPool;");
    }
    *kind = EXECUTOR_NONE;
    jobject task = runnable_of(jni, thread);
    for (int wrappers = 0; task && wrappers <= MAX_WRAPPERS; wrappers++) {
        *kind = kind_of_runnable(jni, task);
        if (*kind != EXECUTOR_NONE)
            return object_field(jni, task, "this$0", "L");
        task = object_field(jni, task, NULL, RUNNABLE);
    }
    return NULL;
}
