#include "jvmti/threads/native_threads.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory/uthash_config.h"
#include "base/oom.h"
#include "base/text.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/os/proc_task.h"

/* A Java thread looks like a native thread for a moment as it starts, when it still has its parent's name,
 * and again as it ends. So a thread is reported only after this many polls have seen it. The first poll
 * reports at once. */
enum { POLLS_TO_CONFIRM = 2 };

/* A thread as the kernel sees it. */
struct task {
    pid_t tid;
    bool is_java;
    unsigned native_polls; /* the polls that saw it as a native thread, up to POLLS_TO_CONFIRM */
    uint64_t last_poll;
    char *name; /* NULL until it is confirmed */
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards tasks, and calls of the listener */
static struct task *tasks;
static struct jvm_listener listener;
static bool begun;
static uint64_t polls;

static struct jvm_thread as_thread(const struct task *task)
{
    return (struct jvm_thread){.id = native_thread_id(task->tid), .tid = task->tid};
}

static struct task *find_locked(pid_t tid)
{
    struct task *task = NULL;
    HASH_FIND(hh, tasks, &tid, sizeof tid, task);
    return task;
}

/* NULL if memory is short. */
static struct task *find_or_add_locked(pid_t tid)
{
    struct task *task = find_locked(tid);
    if (task)
        return task;
    task = oom_check(calloc(1, sizeof *task));
    if (!task)
        return NULL;
    task->tid = tid;
    HASH_ADD(hh, tasks, tid, sizeof tid, task);
    if (task->hh.tbl)
        return task;
    free(task);
    return NULL;
}

static void free_task(struct task *task)
{
    free(task->name);
    free(task);
}

static void report_locked(const struct task *task, bool present)
{
    struct jvm_thread thread = as_thread(task);
    if (!task->name || task->is_java)
        return;
    if (present)
        listener.named(&thread, task->name);
    else
        listener.ended(&thread);
}

static void on_java_named(const struct jvm_thread *thread, const char *name)
{
    pthread_mutex_lock(&lock);
    struct task *task = find_or_add_locked(thread->tid);
    if (task) {
        report_locked(task, false); /* a native thread has attached to the JVM */
        task->is_java = true;
    }
    listener.named(thread, name);
    pthread_mutex_unlock(&lock);
}

static void on_java_ended(const struct jvm_thread *thread)
{
    pthread_mutex_lock(&lock);
    listener.ended(thread);
    struct task *task = find_locked(thread->tid);
    if (task) {
        task->is_java = false;
        report_locked(task, true); /* if it was a native thread, it has detached */
    }
    pthread_mutex_unlock(&lock);
}

struct jvm_listener native_threads_begin(const struct jvm_listener *new_listener)
{
    pthread_mutex_lock(&lock);
    listener = *new_listener;
    pthread_mutex_unlock(&lock);
    if (!begun)
        polls = 0;
    begun = true;
    return (struct jvm_listener){.named = on_java_named, .ended = on_java_ended};
}

/* A native thread inherits the name of the Java thread that started it, so " (native)" is added to keep it
 * out of that thread's pool. NULL for the agent's own threads. */
static char *read_name(pid_t tid)
{
    char bytes[32];
    char name[64];
    if (!proc_task_read(tid, "comm", bytes, sizeof bytes) || starts_with(bytes, "wallprof"))
        return NULL;
    return text_from_java(name, (size_t)snprintf(name, sizeof name, "%s (native)", bytes));
}

static void check_task(pid_t tid)
{
    pthread_mutex_lock(&lock);
    struct task *task = find_or_add_locked(tid); /* only this thread frees tasks */
    if (task && !task->is_java && task->native_polls < POLLS_TO_CONFIRM)
        task->native_polls = polls == 1 ? POLLS_TO_CONFIRM : task->native_polls + 1;
    bool is_native = task && !task->is_java && task->native_polls == POLLS_TO_CONFIRM;
    pthread_mutex_unlock(&lock);
    if (task)
        task->last_poll = polls;
    char *name = is_native ? read_name(tid) : NULL;
    if (!name)
        return;
    pthread_mutex_lock(&lock);
    free(task->name);
    task->name = name;
    report_locked(task, true);
    pthread_mutex_unlock(&lock);
}

void native_threads_poll(void)
{
    DIR *folder = begun ? opendir("/proc/self/task") : NULL;
    if (!folder)
        return;
    polls++;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            check_task((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);

    pthread_mutex_lock(&lock);
    for (struct task *task = tasks, *next; task; task = next) {
        next = task->hh.next;
        /* A directory listing can skip a thread while other threads end. So a thread has ended only if its
         * CPU clock is gone too. */
        if (!task->is_java && task->last_poll != polls && !proc_task_cpu_ns(task->tid)) {
            report_locked(task, false);
            HASH_DEL(tasks, task); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
            free_task(task);
        }
    }
    pthread_mutex_unlock(&lock);
}

void native_threads_end(void)
{
    begun = false;
    struct task *task = tasks;
    HASH_CLEAR(hh, tasks);
    while (task) {
        struct task *next = task->hh.next;
        free_task(task);
        task = next;
    }
}
