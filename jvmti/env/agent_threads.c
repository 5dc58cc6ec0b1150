#include "jvmti/env/agent_threads.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jvmti/env/jvmti_env.h"
#include "jvmti/jvm.h"

enum { OWN_THREADS = 32 };

static struct own_thread {
    _Atomic pid_t tid;    /* 0 if the slot is free; set before the JVM reports the thread's start */
    _Atomic uintptr_t id; /* set once it is attached, for a JVM that does not tell other threads' tids */
} own_threads[OWN_THREADS];

static pid_t own_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

bool is_agent_thread(const struct jvm_thread *thread)
{
    for (int i = 0; i < OWN_THREADS; i++)
        if (thread->tid ? own_threads[i].tid == thread->tid : thread->id && own_threads[i].id == thread->id)
            return true;
    return false;
}

static struct own_thread *take_slot(void)
{
    for (int i = 0; i < OWN_THREADS; i++)
        if (atomic_compare_exchange_strong(&own_threads[i].tid, &(pid_t){0}, own_tid()))
            return &own_threads[i];
    return NULL;
}

static struct own_thread *own_slot(void)
{
    struct own_thread *slot = own_threads;
    for (pid_t tid = own_tid(); slot->tid != tid;)
        slot++;
    return slot;
}

bool jvm_attach_agent_thread(struct error *err)
{
    struct own_thread *slot = take_slot();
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
    struct own_thread *slot = own_slot();
    slot->id = 0; /* another thread may get that address as soon as this one is detached */
    (*jvm_env.vm)->DetachCurrentThread(jvm_env.vm);
    slot->tid = 0;
}
