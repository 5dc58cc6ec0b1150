#include "agent/sample/sampler_lock.h"

#include "base/clock.h"
#include "base/sync.h"

static struct ticket_lock lock = TICKET_LOCK_INITIALIZER;
static _Atomic int vthread_passes; /* under way */

/* Protected by the lock: */
static int64_t platform_pass_start_ns;
static int64_t yield_until_ns; /* until then, platform passes give way to virtual ones */

void sampler_lock_acquire(void)
{
    ticket_lock_acquire(&lock);
}

void sampler_lock_release(void)
{
    ticket_lock_release(&lock);
}

void sampler_lock_acquire_for_platform_pass(void)
{
    const struct timespec poll_interval = timespec_of(NS_PER_MS / 4);
    sampler_lock_acquire();
    while (vthread_passes > 0 && monotonic_ns() < yield_until_ns) {
        sampler_lock_release();
        nanosleep(&poll_interval, NULL);
        sampler_lock_acquire();
    }
    platform_pass_start_ns = monotonic_ns();
}

void sampler_lock_release_after_platform_pass(void)
{
    const int64_t max_yield_ns = NS_PER_S; /* the process may have been stopped during the pass */
    int64_t now_ns = monotonic_ns();
    yield_until_ns = now_ns + earlier_of(now_ns - platform_pass_start_ns, max_yield_ns);
    sampler_lock_release();
}

void sampler_lock_begin_vthread_pass(void)
{
    vthread_passes++;
}

void sampler_lock_end_vthread_pass(void)
{
    vthread_passes--;
}
