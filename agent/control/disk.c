#include "agent/control/disk.h"

#include "agent/engine/registry.h"
#include "base/clock.h"
#include "base/thread.h"

/* Long enough that a usual write ends before the first poll. That matters if the JVM halts meanwhile:
 * jvm_poll would never return, and the exit cannot take over a recording that is being written. */
#define USUAL_WAIT_NS (2 * NS_PER_S)

struct disk_task {
    void (*run)(void *context);
    void *context;
};

static bool may_poll = true;

static void *run_task(void *argument)
{
    const struct disk_task *task = argument;
    task->run(task->context);
    return NULL;
}

void disk_run(void (*task)(void *context), void *context)
{
    struct disk_task argument = {.run = task, .context = context};
    pthread_t thread;
    struct error ignored;
    if (!may_poll || !thread_start(&thread, "wallprof-disk", run_task, &argument, &ignored)) {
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
    may_poll = false;
}
