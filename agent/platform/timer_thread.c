#include "agent/platform/timer_thread.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/thread.h"

struct ticker {
    struct sampler *sampler;
    struct thread_set *threads;
    struct ticker_hook hook;
    pthread_t thread;
    _Atomic bool failed;
    pthread_mutex_t lock; /* guards the rest */
    struct bell wake;
    bool resumed; /* so the schedule may have changed */
    bool quit;
};

static void pass(struct ticker *ticker)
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

void ticker_pause(struct ticker *ticker)
{
    turn_take();
    pass(ticker);
}

static void wake(struct ticker *ticker, bool *reason)
{
    pthread_mutex_lock(&ticker->lock);
    *reason = true;
    bell_ring(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
}

void ticker_resume(struct ticker *ticker)
{
    turn_give();
    wake(ticker, &ticker->resumed);
}

static void *run(void *argument)
{
    struct ticker *ticker = argument;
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
            bell_wait_until(&ticker->wake, &ticker->lock, due_ns < latest_ns ? due_ns : latest_ns);
        ticker->resumed = false;
        quit = ticker->quit;
        pthread_mutex_unlock(&ticker->lock);
    }
    return NULL;
}

static void destroy(struct ticker *ticker)
{
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}

struct ticker *ticker_start(struct sampler *sampler, struct thread_set *threads,
                            const struct ticker_hook *hook, struct error *err)
{
    struct ticker *ticker = calloc(1, sizeof *ticker);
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

void ticker_free(struct ticker *ticker)
{
    if (!ticker)
        return;
    wake(ticker, &ticker->quit);
    pthread_join(ticker->thread, NULL);
    destroy(ticker);
}

bool ticker_failed(struct ticker *ticker)
{
    return ticker->failed;
}

int64_t ticker_cpu_ns(const struct ticker *ticker)
{
    clockid_t clock;
    return pthread_getcpuclockid(ticker->thread, &clock) == 0 ? clock_ns(clock) : 0;
}
