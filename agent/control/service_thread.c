#include "agent/control/service_thread.h"

#include <stdatomic.h>
#include <unistd.h>

#include "agent/control/registry.h"
#include "base/clock.h"
#include "base/sync.h"
#include "base/thread.h"
#include "jvmti/jvm.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { NONE, STARTING, RUNNING, LEAVING } state;
static int starts; /* that wait for the thread */
static bool exiting;
static struct error failure;
static struct futex_cond wake;
static atomic_bool is_polling; /* if the exit clears this, it has taken over the lock */

void control_lock(void)
{
    pthread_mutex_lock(&lock);
}

void control_unlock(void)
{
    futex_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
}

int64_t service_thread_poll(void)
{
    is_polling = true;
    int64_t period_ns = jvm_poll();
    if (!atomic_exchange(&is_polling, false))
        for (;;)
            pause();
    return period_ns;
}

bool service_thread_lock_or_take_over(void)
{
    const int64_t stuck_ns = 300 * NS_PER_MS;
    for (;;) {
        struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + stuck_ns);
        if (pthread_mutex_timedlock(&lock, &deadline) == 0)
            return true;
        if (jvm_is_halting() && atomic_exchange(&is_polling, false))
            return false;
    }
}

static bool has_work(void)
{
    return !exiting && (starts > 0 || jobs_exist());
}

/* It leaves when there is no work, because a JVM that exits waits 300 ms for a thread that is attached and in
 * native code. */
static void *run(void *unused)
{
    (void)unused;
    struct error err = {{0}};
    bool attached = jvm_attach_agent_thread(&err);
    control_lock();
    state = attached ? RUNNING : NONE;
    failure = err;
    futex_cond_broadcast(&wake);
    while (attached && has_work()) {
        int64_t next_ns = jobs_keep();
        if (has_work())
            futex_cond_wait_until(&wake, &lock, next_ns);
    }
    if (attached) {
        state = LEAVING;
        control_unlock();
        jvm_detach_agent_thread();
        control_lock();
        state = NONE;
    }
    control_unlock();
    return NULL;
}

bool service_thread_start(struct error *err)
{
    pthread_t thread;
    starts++;
    while (state == LEAVING)
        futex_cond_wait_until(&wake, &lock, INT64_MAX);
    if (state == NONE && thread_start(&thread, "wallprof", run, NULL, &failure)) {
        pthread_detach(thread);
        state = STARTING;
    }
    while (state == STARTING)
        futex_cond_wait_until(&wake, &lock, INT64_MAX);
    starts--;
    return (state == RUNNING && !exiting) ||
           fail(err, "%s", exiting ? "the JVM is exiting" : failure.message);
}

void service_thread_exit(void)
{
    exiting = true;
    futex_cond_broadcast(&wake);
    for (int64_t end_ns = monotonic_ns() + 100 * NS_PER_MS; state != NONE && monotonic_ns() < end_ns;)
        futex_cond_wait_until(&wake, &lock, end_ns);
}

bool service_thread_has_exited(void)
{
    return exiting;
}
