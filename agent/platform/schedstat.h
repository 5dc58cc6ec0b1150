/* Measures how long running threads wait for a CPU, from /proc/self/task/TID/schedstat. Reading that is
 * expensive, so we read it only for threads that a tick finds running, and 100 times a second at most. */
#pragma once

#include "base/clock.h"
#include "jvmti/jvm.h"

/* One thread's latest reading. Starts zeroed. */
struct schedstat_reading {
    int64_t time_ns;
    bool has_times;
    struct jvm_cpu_times times;
};

/* Takes a new reading if the rate limits allow it. *due_ns holds the limit that all threads share, and starts
 * as 0. Returns true if it has set *added to the difference from the previous reading. */
static inline bool schedstat_read(int64_t *due_ns, int64_t now_ns, pid_t tid,
                                  struct schedstat_reading *reading, struct jvm_cpu_times *added)
{
    const int64_t spacing_ns = 10 * NS_PER_MS;
    const int64_t thread_spacing_ns = 200 * NS_PER_MS;
    const int64_t burst_ns = 32 * spacing_ns;
    if (now_ns < *due_ns || now_ns - reading->time_ns < thread_spacing_ns)
        return false;
    if (*due_ns < now_ns - burst_ns)
        *due_ns = now_ns - burst_ns;
    *due_ns += spacing_ns;

    struct schedstat_reading before = *reading;
    reading->time_ns = now_ns;
    reading->has_times = jvm_cpu_times(tid, &reading->times);
    if (!before.has_times || !reading->has_times)
        return false;
    *added = (struct jvm_cpu_times){.ran_ns = reading->times.ran_ns - before.times.ran_ns,
                                    .queued_ns = reading->times.queued_ns - before.times.queued_ns};
    return true;
}
