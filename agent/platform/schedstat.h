/* Measures how long running threads wait for a CPU. Reading the kernel's figures is dear, so it reads only
 * threads that a tick finds running, and no more than 100 a second. */
#pragma once

#include "base/clock.h"
#include "jvmti/jvm.h"

/* One thread's latest. Starts zeroed. */
struct run_queue_reading {
    int64_t time_ns;
    bool has_times; /* as has a thread that was born during the recording: zeros */
    struct jvm_cpu_times times;
};

/* *due_ns is shared by all threads, and starts as 0. True if it has set more to what was added since the
 * reading before. */
static inline bool run_queue_read(int64_t *due_ns, int64_t now_ns, pid_t tid,
                                  struct run_queue_reading *reading, struct jvm_cpu_times *more)
{
    const int64_t spacing_ns = 10 * NS_PER_MS;
    const int64_t thread_spacing_ns = 200 * NS_PER_MS;
    const int64_t burst_ns = 32 * spacing_ns;
    if (now_ns < *due_ns || now_ns - reading->time_ns < thread_spacing_ns)
        return false;
    *due_ns = (*due_ns > now_ns - burst_ns ? *due_ns : now_ns - burst_ns) + spacing_ns;
    struct jvm_cpu_times before = reading->times;
    reading->time_ns = now_ns;
    bool had_times = reading->has_times;
    reading->has_times = jvm_cpu_times(tid, &reading->times);
    if (!had_times || !reading->has_times)
        return false;
    *more = (struct jvm_cpu_times){reading->times.ran_ns - before.ran_ns,
                                   reading->times.queued_ns - before.queued_ns};
    return true;
}
