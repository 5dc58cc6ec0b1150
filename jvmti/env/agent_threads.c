#include "jvmti/env/agent_threads.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jvmti/env/jvmti_env.h"
#include "jvmti/jvm.h"

enum { MAX_AGENT_THREADS = 32 };

static struct agent_thread {
    _Atomic pid_t tid;    /* 0 if the slot is free; set before the JVM reports the thread's start */
    _Atomic uintptr_t id; /* set once attached; needed if the JVM does not export its threads' tids */
} agent_threads[MAX_AGENT_THREADS];

static pid_t current_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

bool is_agent_thread(const struct jvm_thread *thread)
{
    for (int i = 0; i < MAX_AGENT_THREADS; i++) {
        if (thread->tid && agent_threads[i].tid == thread->tid)
            return true;
        if (!thread->tid && thread->id && agent_threads[i].id == thread->id)
            return true;
    }
    return false;
}

static struct agent_thread *take_slot(void)
{
    for (int i = 0; i < MAX_AGENT_THREADS; i++)
        if (atomic_compare_exchange_strong(&agent_threads[i].tid, &(pid_t){0}, current_tid()))
            return &agent_threads[i];
    return NULL;
}

static struct agent_thread *current_slot(void)
{
    struct agent_thread *slot = agent_threads;
    pid_t tid = current_tid();
    while (slot->tid != tid)
        slot++;
    return slot;
}

bool jvm_attach_agent_thread(struct error *err)
{
    struct agent_thread *slot = take_slot();
    if (!slot)
        return fail(err, "the agent has too many threads");
    JavaVMAttachArgs args = {.version = JNI_VERSION_1_6, .name = "wallprof", .group = jvm_env.system_group};
    void *jni = NULL;
    if ((*jvm_env.vm)->AttachCurrentThreadAsDaemon(jvm_env.vm, &jni, &args) != JNI_OK) {
        slot->tid = 0;
        return fail(err, "cannot attach a thread to the JVM; its heap may be full");
    }
    slot->id = (uintptr_t)jni - jvm_env.jni_in_thread;
    return true;
}

void jvm_detach_agent_thread(void)
{
    struct agent_thread *slot = current_slot();
    slot->id = 0; /* another thread may get that address as soon as this one is detached */
    (*jvm_env.vm)->DetachCurrentThread(jvm_env.vm);
    slot->tid = 0;
}
