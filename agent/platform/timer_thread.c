#include "agent/platform/timer_thread.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/sync.h"
#include "base/thread.h"

struct timer_thread {
    struct sampler *sampler;
    struct thread_set *threads;
    struct timer_thread_hook hook;
    pthread_t thread;
    _Atomic bool failed;
    pthread_mutex_t lock; /* guards the rest */
    struct futex_cond wake;
    bool resumed; /* so the schedule may have changed */
    bool quit;
};

static void pass(struct timer_thread *ticker)
{
    if (ticker->failed)
        return;
    int64_t now_ns;
    struct thread_change *changes = thread_set_take(ticker->threads, &now_ns);
    jvm_check_fault_handlers();
    if (!sampler_pass(ticker->sampler, changes, now_ns))
        ticker->failed = true;
    else if (ticker->hook.after_pass)
        ticker->hook.after_pass(ticker->hook.context);
}

void timer_thread_pause(struct timer_thread *ticker)
{
    sampler_lock_acquire();
    pass(ticker);
}

static void wake(struct timer_thread *ticker, bool *reason)
{
    pthread_mutex_lock(&ticker->lock);
    *reason = true;
    futex_cond_broadcast(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
}

void timer_thread_resume(struct timer_thread *ticker)
{
    sampler_lock_release();
    wake(ticker, &ticker->resumed);
}

static void *run(void *argument)
{
    struct timer_thread *ticker = argument;
    const int64_t longest_pause_ns = 100 * NS_PER_MS; /* or renames would pile up between distant ticks */
    thread_ask_to_wake_on_time();
    for (bool quit = false; !quit;) {
        turn_take_long();
        pass(ticker);
        int64_t due_ns = ticker->failed ? INT64_MAX : sampler_due_ns(ticker->sampler);
        turn_give_long();
        int64_t latest_ns = monotonic_ns() + longest_pause_ns;
        pthread_mutex_lock(&ticker->lock);
        if (!ticker->quit && !ticker->resumed)
            futex_cond_wait_until(&ticker->wake, &ticker->lock, due_ns < latest_ns ? due_ns : latest_ns);
        ticker->resumed = false;
        quit = ticker->quit;
        pthread_mutex_unlock(&ticker->lock);
    }
    return NULL;
}

static void destroy(struct timer_thread *ticker)
{
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}

struct timer_thread *timer_thread_start(struct sampler *sampler, struct thread_set *threads,
                                        const struct timer_thread_hook *hook, struct error *err)
{
    struct timer_thread *ticker = calloc(1, sizeof *ticker);
    if (!ticker) {
        fail(err, "out of memory");
        return NULL;
    }
    ticker->sampler = sampler;
    ticker->threads = threads;
    ticker->hook = *hook;
    pthread_mutex_init(&ticker->lock, NULL);
    if (thread_start(&ticker->thread, "wallprof-ticker", run, ticker, err))
        return ticker;
    destroy(ticker);
    return NULL;
}

void timer_thread_free(struct timer_thread *ticker)
{
    if (!ticker)
        return;
    wake(ticker, &ticker->quit);
    pthread_join(ticker->thread, NULL);
    destroy(ticker);
}

bool timer_thread_failed(struct timer_thread *ticker)
{
    return ticker->failed;
}

int64_t timer_thread_cpu_ns(const struct timer_thread *ticker)
{
    clockid_t clock;
    return pthread_getcpuclockid(ticker->thread, &clock) == 0 ? clock_ns(clock) : 0;
}
