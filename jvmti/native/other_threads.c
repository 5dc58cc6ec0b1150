#include "jvmti/native/other_threads.h"

#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "jvmti/java_thread.h"
#include "jvmti/native/native.h"

struct task {
    pid_t tid;
    enum { TASK_JAVA, TASK_LEFT_JAVA, TASK_OTHER } kind;
    uint64_t last_poll; /* that saw it */
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards tasks, and calls of the listener */
static struct task *tasks;
static struct jvm_listener listener;
static bool begun;
static uint64_t polls;

static struct jvm_thread as_thread(const struct task *task)
{
    return (struct jvm_thread){other_thread_id(task->tid), task->tid};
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
    if (task || !(task = calloc(1, sizeof *task)))
        return task;
    *task = (struct task){.tid = tid, .kind = TASK_LEFT_JAVA};
    HASH_ADD(hh, tasks, tid, sizeof tid, task);
    if (task->hh.tbl)
        return task;
    free(task);
    return NULL;
}

static void end_if_other_locked(const struct task *task)
{
    struct jvm_thread thread = as_thread(task);
    if (task->kind == TASK_OTHER)
        listener.ended(listener.context, &thread);
}

static void on_java_named(void *unused, const struct jvm_thread *thread, const char *name)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    struct task *task = find_or_add_locked(thread->tid);
    if (task) {
        end_if_other_locked(task); /* it has attached, or was seen while it was starting */
        task->kind = TASK_JAVA;
    }
    listener.named(listener.context, thread, name);
    pthread_mutex_unlock(&lock);
}

static void on_java_ended(void *unused, const struct jvm_thread *thread)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    struct task *task = find_locked(thread->tid);
    if (task && task->kind == TASK_JAVA) {
        task->kind = TASK_LEFT_JAVA;
        task->last_poll = polls;
    }
    listener.ended(listener.context, thread);
    pthread_mutex_unlock(&lock);
}

struct jvm_listener other_threads_begin(const struct jvm_listener *new_listener)
{
    listener = *new_listener;
    begun = true;
    return (struct jvm_listener){NULL, on_java_named, on_java_ended};
}

/* A thread that has just left Java is most likely exiting, so it waits for the next poll but one. */
static bool is_other_locked(const struct task *task)
{
    return !task || task->kind == TASK_OTHER || (task->kind == TASK_LEFT_JAVA && task->last_poll + 1 < polls);
}

static void look_at(pid_t tid)
{
    pthread_mutex_lock(&lock);
    bool other = is_other_locked(find_locked(tid));
    pthread_mutex_unlock(&lock);
    char bytes[32];
    if (!other || !native_read_task(tid, "comm", bytes, sizeof bytes) ||
        strncmp(bytes, "wallprof", strlen("wallprof")) == 0)
        return;
    char *name = text_from_java(bytes, strlen(bytes));
    pthread_mutex_lock(&lock);
    struct task *task = name && is_other_locked(find_locked(tid)) ? find_or_add_locked(tid) : NULL;
    if (task) {
        struct jvm_thread thread = as_thread(task);
        task->kind = TASK_OTHER;
        task->last_poll = polls;
        listener.named(listener.context, &thread, name);
    }
    pthread_mutex_unlock(&lock);
    free(name);
}

static void remove_locked(struct task *task)
{
    HASH_DEL(tasks, task);
    free(task);
}

void other_threads_poll(void)
{
    DIR *folder = begun ? opendir("/proc/self/task") : NULL;
    if (!folder)
        return;
    pthread_mutex_lock(&lock);
    polls++;
    pthread_mutex_unlock(&lock);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            look_at((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);

    pthread_mutex_lock(&lock);
    for (struct task *task = tasks, *next; task; task = next) {
        next = task->hh.next;
        /* A listing can skip a thread while others end, so its clock has the last word. */
        if (task->kind != TASK_JAVA && task->last_poll != polls && !native_cpu_ns(task->tid)) {
            end_if_other_locked(task);
            remove_locked(task);
        }
    }
    pthread_mutex_unlock(&lock);
}

void other_threads_end(void)
{
    begun = false;
    while (tasks)
        remove_locked(tasks);
}
