#include "tests/unit/agent/fakes/fake_clock.h"

#include <stdlib.h>

#include "agent/sample/timer_thread.h"
#include "base/clock.h"
#include "base/thread.h"
#include "filter/thread_set.h"

static _Thread_local int64_t now_ns; /* 0 while the real clocks apply */
static _Thread_local struct fake_timer {
    struct timer_thread *timer; /* NULL in a free entry */
    struct timer_task task;
} timers[MAX_FILTERS];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __real_nanosleep(const struct timespec *time, struct timespec *left);
bool __real_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                         struct error *err);
void __real_thread_spin(int64_t time_ns);
int __real_pthread_join(pthread_t thread, void **result);
struct timer_thread *__real_timer_thread_start(const struct timer_task *task, struct error *err);
void __real_timer_thread_free(struct timer_thread *timer);

void fake_clock_begin(void)
{
    now_ns = 1000 * NS_PER_S;
}

void fake_clock_end(void)
{
    now_ns = 0;
}

void fake_clock_advance(int64_t time_ns)
{
    now_ns += time_ns;
    for (int i = 0; i < MAX_FILTERS; i++)
        if (timers[i].timer)
            timers[i].task.run(timers[i].task.context);
}

/* The real call is always made, since TSan holds a signal back until the next call that it intercepts. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = __real_clock_gettime(clock, time);
    if (!now_ns)
        return result;
    *time = timespec_of(now_ns);
    return 0;
}

int __wrap_nanosleep(const struct timespec *time, struct timespec *left)
{
    if (!now_ns)
        return __real_nanosleep(time, left);
    now_ns += time->tv_sec * NS_PER_S + time->tv_nsec;
    return 0;
}

void __wrap_thread_spin(int64_t time_ns)
{
    if (now_ns)
        now_ns += time_ns;
    else
        __real_thread_spin(time_ns);
}

static void replace_timer(const struct timer_thread *earlier, struct fake_timer later)
{
    int i = 0;
    while (i < MAX_FILTERS && timers[i].timer != earlier)
        i++;
    if (i < MAX_FILTERS)
        timers[i] = later;
}

/* Starts no thread. It makes one allocation for the thread's stack, so that a test can make it fail. */
bool __wrap_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                         struct error *err)
{
    if (!now_ns)
        return __real_thread_start(thread, name, run, argument, err);
    void *volatile stack = malloc(1);
    if (!stack)
        return fail_errno(err, "cannot start a thread");
    free(stack);
    *thread = pthread_self();
    return true;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    return pthread_equal(thread, pthread_self()) ? 0 : __real_pthread_join(thread, result);
}

struct timer_thread *__wrap_timer_thread_start(const struct timer_task *task, struct error *err)
{
    struct timer_thread *timer = __real_timer_thread_start(task, err);
    if (timer && now_ns)
        replace_timer(NULL, (struct fake_timer){timer, *task});
    return timer;
}

void __wrap_timer_thread_free(struct timer_thread *timer)
{
    replace_timer(timer, (struct fake_timer){0});
    __real_timer_thread_free(timer);
}
/* NOLINTEND(bugprone-reserved-identifier) */
