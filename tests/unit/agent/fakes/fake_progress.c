#include "tests/unit/agent/fakes/fake_progress.h"

#include "tests/unit/agent/fakes/fake_requests.h"

_Atomic int fake_running_thread;

int64_t jvm_thread_clock_ns(const struct jvm_thread *thread)
{
    static _Atomic int64_t clock_ns;
    fake_kernel_reads++;
    if (thread->id < FAKE_REQUEST_THREADS && fake_requests[thread->id].clock_ns)
        return fake_requests[thread->id].clock_ns;
    return thread->id && thread->id == (uintptr_t)fake_running_thread ? ++clock_ns : 0;
}

bool jvm_waits_without_timeout(const struct jvm_thread *thread)
{
    (void)thread;
    return false;
}

bool jvm_lock_renew(struct jvm_lock *lock)
{
    (void)lock;
    return true;
}

size_t jvm_executor_workers(uintptr_t executor, struct jvm_thread *workers, size_t capacity)
{
    (void)executor;
    (void)workers;
    (void)capacity;
    return 0;
}

size_t jvm_connection_holders(const struct jvm_lock *pool, struct jvm_thread *holders, size_t capacity)
{
    (void)pool, (void)holders, (void)capacity;
    return 0;
}

struct jvm_virtual_watch *jvm_virtual_watch_new(const struct jvm_stack *stack)
{
    (void)stack;
    return NULL;
}

void jvm_virtual_watch_free(struct jvm_virtual_watch *watch)
{
    (void)watch;
}

enum jvm_motion jvm_virtual_watch_check(const struct jvm_virtual_watch *watch, struct jvm_thread *thread)
{
    (void)watch, (void)thread;
    return JVM_MAY_HAVE_RUN;
}
