#include "agent/control/service_thread.h"

#include "agent/control/control_lock.h"
#include "agent/control/lifecycle.h"
#include "agent/engine/registry.h"
#include "base/clock.h"
#include "base/thread.h"
#include "jvmti/jvm.h"

/* The control lock protects all of these. */
static enum { ABSENT, STARTING, RUNNING, DETACHING } state;
static int waiting_starts; /* callers that are inside service_thread_start */
static bool is_exiting;
static struct error start_failure;

static bool has_work(void)
{
    return !is_exiting && (waiting_starts > 0 || recording_registry_first());
}

/* Reads the executors until poll_ns or a wake-up. They need that far more often than the rest needs a poll.
 * After the first reading it rests for rest_ns at least, even if that is past poll_ns. */
static void read_executors_until(int64_t poll_ns, int64_t rest_ns)
{
    for (;; rest_ns = 0) {
        int64_t read_ns = engine_registry_read_executors(false, control_call_jvm);
        bool is_woken = control_wait_until(later_of(earlier_of(read_ns, poll_ns), monotonic_ns() + rest_ns));
        if (is_woken || monotonic_ns() >= poll_ns)
            return;
    }
}

/* A poll can take longer than the period that it writes. The control lock is not fair, so without a rest in
 * which a request can be woken and get a CPU, none would get the lock, not even a stop. */
static void poll_and_rest(void)
{
    const int64_t max_rest_ns = 100 * NS_PER_MS;
    int64_t start_ns = monotonic_ns();
    int64_t next_ns = lifecycle_poll();
    if (has_work())
        read_executors_until(next_ns, earlier_of((monotonic_ns() - start_ns) / 8, max_rest_ns));
}

/* The thread ends when there is no work, because an exiting JVM waits 300 ms for any thread that is attached
 * and in native code. */
static void *run(void *unused)
{
    (void)unused;
    struct error err;
    bool is_attached = jvm_attach_agent_thread(&err);
    control_lock();
    if (is_attached) {
        state = RUNNING;
        control_wake_waiters();
        while (has_work())
            poll_and_rest();
        state = DETACHING;
        control_unlock();
        jvm_detach_agent_thread();
        control_lock();
    } else {
        start_failure = err;
    }
    state = ABSENT;
    control_unlock();
    return NULL;
}

bool service_thread_start(struct error *err)
{
    pthread_t thread;
    waiting_starts++;
    while (state == DETACHING)
        control_wait_until(INT64_MAX);
    if (state == ABSENT && thread_start(&thread, "wallprof", run, NULL, &start_failure)) {
        pthread_detach(thread);
        state = STARTING;
    }
    while (state == STARTING)
        control_wait_until(INT64_MAX);
    waiting_starts--;
    if (is_exiting)
        return fail(err, "the JVM is exiting");
    if (state != RUNNING)
        return fail(err, "%s", start_failure.message);
    return true;
}

void service_thread_exit(void)
{
    is_exiting = true;
    control_wake_waiters();
    int64_t deadline_ns = monotonic_ns() + 100 * NS_PER_MS;
    while (state != ABSENT && monotonic_ns() < deadline_ns)
        control_wait_until(deadline_ns);
}

bool service_thread_has_exited(void)
{
    return is_exiting;
}
