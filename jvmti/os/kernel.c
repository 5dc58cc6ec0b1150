#include "jvmti/os/kernel.h"

#include "base/clock.h"

static bool has_coarse_cpu_clocks(void)
{
    enum { READS = 8 };
    int64_t earlier_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int repeats = 0;
    for (int i = 0; i < READS; i++) {
        int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        repeats += now_ns == earlier_ns;
        earlier_ns = now_ns;
    }
    return repeats > READS / 2;
}

bool kernel_is_imitation(void)
{
    static _Atomic enum { UNKNOWN, LINUX, IMITATION } kernel;
    if (kernel == UNKNOWN)
        kernel = has_coarse_cpu_clocks() ? IMITATION : LINUX;
    return kernel == IMITATION;
}
