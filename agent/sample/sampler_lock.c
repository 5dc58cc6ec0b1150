#include "agent/sample/sampler_lock.h"

#include "base/clock.h"
#include "base/sync.h"

static struct ticket_lock lock = TICKET_LOCK_INITIALIZER;
static int64_t long_since_ns, next_long_ns; /* guarded by the turn */
static _Atomic int series;

void sampler_lock_acquire(void)
{
    ticket_lock_acquire(&lock);
}

void sampler_lock_release(void)
{
    ticket_lock_release(&lock);
}

void turn_take_long(void)
{
    const struct timespec nap = timespec_of(NS_PER_MS / 4);
    for (sampler_lock_acquire(); series > 0 && monotonic_ns() < next_long_ns; sampler_lock_acquire()) {
        sampler_lock_release();
        nanosleep(&nap, NULL);
    }
    long_since_ns = monotonic_ns();
}

void turn_give_long(void)
{
    const int64_t longest_ns = NS_PER_S; /* the process may have been stopped meanwhile */
    int64_t now_ns = monotonic_ns();
    next_long_ns = now_ns + earlier_of(now_ns - long_since_ns, longest_ns);
    sampler_lock_release();
}

void turn_begin_series(void)
{
    series++;
}

void turn_end_series(void)
{
    series--;
}
