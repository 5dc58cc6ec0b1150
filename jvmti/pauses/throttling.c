/* Implements jvm_read_throttling for the cgroup of this process. */
#include "base/clock.h"
#include "jvmti/jvm/pauses.h"
#include "jvmti/os/cgroup.h"

struct jvm_throttling jvm_read_throttling(void)
{
    const int64_t search_period_ns = 5 * NS_PER_S; /* a limit can be set or changed while the JVM runs */
    static struct cpu_cgroup cgroup;
    static int64_t next_search_ns;
    cpu_cgroup_update(&cgroup);
    if (monotonic_ns() >= next_search_ns) {
        cpu_cgroup_find_limits(&cgroup, "/proc/self");
        next_search_ns = monotonic_ns() + search_period_ns;
    }
    return cgroup.totals;
}
