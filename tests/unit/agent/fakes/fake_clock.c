#include "tests/unit/agent/fakes/fake_clock.h"

#include <stdlib.h>

#include "agent/platform/timer_thread.h"
#include "base/clock.h"
#include "base/thread.h"

static _Thread_local int64_t now_ns; /* 0 while the real clocks hold */
static struct timer_thread *tickers[MAX_FILTERS];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __real_nanosleep(const struct timespec *time, struct timespec *left);
bool __real_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                         struct error *err);
int __real_pthread_join(pthread_t thread, void **result);
void __real_timer_thread_free(struct timer_thread *ticker);

void still_time_begin(void)
{
    now_ns = 1000 * NS_PER_S;
}

void still_time_end(void)
{
    now_ns = 0;
}

void still_time_pass(int64_t time_ns)
{
    now_ns += time_ns;
    for (int i = 0; i < MAX_FILTERS; i++) {
        if (tickers[i]) {
            timer_thread_pause(tickers[i]);
            timer_thread_resume(tickers[i]);
        }
    }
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

static void replace_ticker(const struct timer_thread *earlier, struct timer_thread *later)
{
    int i = 0;
    while (i < MAX_FILTERS && tickers[i] != earlier)
        i++;
    if (i < MAX_FILTERS)
        tickers[i] = later;
}

/* A thread's stack counts as an allocation, so that starting one fails in its turn. */
bool __wrap_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                         struct error *err)
{
    if (!now_ns)
        return __real_thread_start(thread, name, run, argument, err);
    void *volatile stack = malloc(1);
    if (!stack)
        return fail_errno(err, "cannot start a thread");
    free(stack);
    replace_ticker(NULL, argument);
    *thread = pthread_self();
    return true;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    return pthread_equal(thread, pthread_self()) ? 0 : __real_pthread_join(thread, result);
}

void __wrap_timer_thread_free(struct timer_thread *ticker)
{
    replace_ticker(ticker, NULL);
    __real_timer_thread_free(ticker);
}
/* NOLINTEND(bugprone-reserved-identifier) */
