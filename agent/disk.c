#include "agent/disk.h"

#include "agent/feeds.h"
#include "base/clock.h"
#include "base/thread.h"

#define USUAL_WAIT_NS (100 * NS_PER_MS)

struct work {
    void (*task)(void *context);
    void *context;
};

static bool polls = true;

static void *run(void *argument)
{
    const struct work *work = argument;
    work->task(work->context);
    return NULL;
}

void disk_run(void (*task)(void *context), void *context)
{
    struct work work = {task, context};
    pthread_t thread;
    struct error ignored;
    if (!polls || !thread_start(&thread, "wallprof-disk", run, &work, &ignored)) {
        task(context);
        return;
    }
    for (int64_t wait_ns = USUAL_WAIT_NS;;) {
        struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + wait_ns);
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return;
        bool is_watching = feeds_sweep();
        wait_ns = is_watching ? jvm_poll() : NS_PER_S;
    }
}

void disk_stop_polling(void)
{
    polls = false;
}
