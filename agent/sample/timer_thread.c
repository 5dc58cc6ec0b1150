#include "agent/sample/timer_thread.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/sync.h"
#include "base/thread.h"

struct timer_thread {
    struct timer_task task;
    pthread_t thread;
    pthread_mutex_t mutex; /* protects the rest */
    struct futex_cond changed;
    bool was_woken;
    bool must_stop;
    bool has_ended;
};

static void set_flag(struct timer_thread *timer, bool *flag)
{
    pthread_mutex_lock(&timer->mutex);
    *flag = true;
    futex_cond_broadcast(&timer->changed);
    pthread_mutex_unlock(&timer->mutex);
}

/* False if the thread must stop. */
static bool sleep_until(struct timer_thread *timer, int64_t due_ns)
{
    pthread_mutex_lock(&timer->mutex);
    while (!timer->must_stop && !timer->was_woken && monotonic_ns() < due_ns)
        futex_cond_wait_until(&timer->changed, &timer->mutex, due_ns);
    timer->was_woken = false;
    bool goes_on = !timer->must_stop;
    pthread_mutex_unlock(&timer->mutex);
    return goes_on;
}

static void *run_task(void *argument)
{
    struct timer_thread *timer = argument;
    const struct timer_task *task = &timer->task;
    thread_ask_to_wake_on_time();
    if (!task->begin || task->begin(task->context)) {
        int64_t due_ns = 0;
        while (sleep_until(timer, due_ns))
            due_ns = task->run(task->context);
        if (task->end)
            task->end(task->context);
    }
    set_flag(timer, &timer->has_ended);
    return NULL;
}

static void destroy(struct timer_thread *timer)
{
    pthread_mutex_destroy(&timer->mutex);
    free(timer);
}

struct timer_thread *timer_thread_start(const struct timer_task *task, struct error *err)
{
    struct timer_thread *timer = calloc(1, sizeof *timer);
    if (!timer) {
        fail(err, "out of memory");
        return NULL;
    }
    timer->task = *task;
    pthread_mutex_init(&timer->mutex, NULL);
    if (!thread_start(&timer->thread, task->thread_name, run_task, timer, err)) {
        destroy(timer);
        return NULL;
    }
    return timer;
}

void timer_thread_wake(struct timer_thread *timer)
{
    set_flag(timer, &timer->was_woken);
}

void timer_thread_stop(struct timer_thread *timer, int64_t timeout_ns)
{
    int64_t deadline_ns = monotonic_ns() + timeout_ns;
    set_flag(timer, &timer->must_stop);
    pthread_mutex_lock(&timer->mutex);
    while (!timer->has_ended && monotonic_ns() < deadline_ns)
        futex_cond_wait_until(&timer->changed, &timer->mutex, deadline_ns);
    pthread_mutex_unlock(&timer->mutex);
}

void timer_thread_free(struct timer_thread *timer)
{
    if (!timer)
        return;
    set_flag(timer, &timer->must_stop);
    pthread_join(timer->thread, NULL);
    destroy(timer);
}

int64_t timer_thread_cpu_ns(const struct timer_thread *timer)
{
    clockid_t clock;
    return pthread_getcpuclockid(timer->thread, &clock) == 0 ? clock_ns(clock) : 0;
}
