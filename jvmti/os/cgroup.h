/* Reads how the kernel has throttled a process, from cpu.stat of cgroup v1 or v2. The limit may be on the
 * process's own cgroup or on an ancestor, such as a pod's or a systemd slice's. It keeps no file open. */
#pragma once

#include <limits.h>
#include <stddef.h>

#include "jvmti/jvm/pauses.h"

enum { MAX_CPU_LIMITS = 4 };

/* Initialise it with zeros, and read only `totals`. */
struct cpu_cgroup {
    struct jvm_throttling totals;

    char name[PATH_MAX];   /* as /proc/PID/cgroup gives it */
    char folder[PATH_MAX]; /* "" if no mount shows the cgroup */
    size_t mount_bytes;    /* how much of folder is the mount point */
    bool is_v1;
    size_t limit_count;
    struct cpu_limit {
        size_t folder_bytes; /* how much of folder is the path of the cgroup with this limit */
        struct jvm_throttling latest;
    } limits[MAX_CPU_LIMITS];
};

/* Finds the cgroups that limit the process, whose folder is given, as in "/proc/self". They count from now
 * on. A file that cannot be read or understood means no limit. */
void cpu_cgroup_find_limits(struct cpu_cgroup *cgroup, const char *process_folder);

/* Adds to the totals what has happened since the previous call, under the limit that throttled the most. */
void cpu_cgroup_update(struct cpu_cgroup *cgroup);
