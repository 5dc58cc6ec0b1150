/* A thread that runs a task again and again, as punctually as it can. Each sampler has one. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct timer_thread;

/* All three functions are called on the timer thread. */
struct timer_task {
    const char *thread_name;
    void *context;
    bool (*begin)(void *context);  /* may be NULL; if it returns false, the thread ends at once */
    int64_t (*run)(void *context); /* returns the monotonic time at which to call it again */
    void (*end)(void *context);    /* may be NULL; not called if begin returned false */
};

/* NULL, with err set, on failure. */
struct timer_thread *timer_thread_start(const struct timer_task *task, struct error *err);

/* Makes the thread call task.run again without waiting for the time that it returned. */
void timer_thread_wake(struct timer_thread *timer);

/* Tells the thread to end, and waits for that for timeout_ns at most. */
void timer_thread_stop(struct timer_thread *timer, int64_t timeout_ns);

/* Ends and joins the thread. Accepts NULL. */
void timer_thread_free(struct timer_thread *timer);

/* The CPU time that the thread has used. Only while it runs. */
int64_t timer_thread_cpu_ns(const struct timer_thread *timer);
