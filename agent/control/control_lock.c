#include "agent/control/control_lock.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sync.h"
#include "jvmti/jvm.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct futex_cond changed;
static _Atomic uint64_t wake_ups;

/* Set during control_poll_jvm. Whoever clears it, the polling thread or the exit, has the recordings. */
static atomic_bool is_polling;

void control_lock(void)
{
    pthread_mutex_lock(&lock);
}

void control_unlock(void)
{
    control_wake_waiters();
    pthread_mutex_unlock(&lock);
}

bool control_lock_or_take_over(void)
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

bool control_wait_until(int64_t time_ns)
{
    uint64_t earlier_wake_ups = wake_ups;
    futex_cond_wait_until(&changed, &lock, time_ns);
    return wake_ups != earlier_wake_ups;
}

void control_wake_waiters(void)
{
    wake_ups++;
    futex_cond_broadcast(&changed);
}

void control_call_jvm(void (*call)(void *context), void *context)
{
    is_polling = true;
    call(context);
    bool is_taken_over = !atomic_exchange(&is_polling, false);
    if (is_taken_over) {
        for (;;)
            pause();
    }
}

static void poll_jvm(void *period_ns)
{
    *(int64_t *)period_ns = jvm_poll();
}

int64_t control_poll_jvm(void)
{
    int64_t period_ns = 0;
    control_call_jvm(poll_jvm, &period_ns);
    return period_ns;
}
