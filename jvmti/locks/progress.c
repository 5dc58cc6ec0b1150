/* Implements jvmti/jvm/progress.h. */
#include <stdlib.h>
#include <sys/syscall.h>

#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/proc_task.h"

int64_t jvm_thread_clock_ns(const struct jvm_thread *thread)
{
    if (thread->tid <= 0 || kernel_is_imitation())
        return 0;
    return proc_task_cpu_ns(thread->tid);
}

/* The line begins with the number of the system call and its arguments (proc(5)). The fourth argument of
 * futex points to the timeout. */
bool jvm_waits_without_timeout(const struct jvm_thread *thread)
{
    enum { TIMEOUT_ARGUMENT = 4 };
    char line[256];
    if (thread->tid <= 0 || !proc_task_read(thread->tid, "syscall", line, sizeof line))
        return false;
    char *rest = NULL;
    if (strtol(line, &rest, 10) != SYS_futex)
        return false;
    unsigned long argument = 0;
    for (int i = 0; i < TIMEOUT_ARGUMENT; i++)
        argument = strtoul(rest, &rest, 16);
    return argument == 0 && *rest == ' ';
}

/* A monitor lies outside the heap, and never moves. */
bool jvm_lock_renew(struct jvm_lock *lock)
{
    if (lock->is_monitor) {
        lock->gc_count = gc_count();
        lock->object_word = 0;
    }
    return no_gc_since(lock->gc_count);
}

struct worker_search {
    uintptr_t executor;
    struct jvm_thread *workers;
    size_t capacity;
    size_t *count;
};

/* Returns whether the array is full. */
static bool add_if_worker(uintptr_t id, const void *context)
{
    const struct worker_search *search = context;
    struct jvm_thread thread = {.id = id};
    if (jvm_executor_address(&thread) == search->executor) {
        thread.tid = java_thread_tid(id);
        search->workers[(*search->count)++] = thread;
    }
    return *search->count == search->capacity;
}

size_t jvm_executor_workers(uintptr_t executor, struct jvm_thread *workers, size_t capacity)
{
    size_t count = 0;
    struct worker_search search = {
        .executor = executor, .workers = workers, .capacity = capacity, .count = &count};
    if (executor && capacity > 0)
        thread_list_find(add_if_worker, &search);
    return count;
}
