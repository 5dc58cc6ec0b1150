#include "agent/control/disk.h"

#include "agent/engine/registry.h"
#include "base/clock.h"
#include "base/thread.h"

/* A usual write ends before the first poll. That matters if the JVM halts meanwhile: a poll would never
 * return, and the exit cannot take over recordings that are being written. */
#define USUAL_WAIT_NS (2 * NS_PER_S)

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
        wait_ns = USUAL_WAIT_NS;
        if (!jvm_is_halting() && engine_registry_sweep())
            wait_ns = jvm_poll();
    }
}

void disk_stop_polling(void)
{
    polls = false;
}
