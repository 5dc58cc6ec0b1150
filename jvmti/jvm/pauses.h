/* What stops the whole JVM: its safepoints, and its container's CPU limit. Part of jvmti/jvm.h. No function
 * here calls into the JVM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* ---- Any thread may call these, between jvm_subscribe and jvm_unsubscribe. */

/* Whether the JVM reports the pauses of its collector. */
bool jvm_reports_gc_pauses(void);

/* The JVM's counters since its start. Each grows at another moment of a safepoint. */
struct jvm_safepoints {
    int64_t count;    /* when it begins */
    int64_t sync_ns;  /* the wait for all threads to stop; when that ends */
    int64_t total_ns; /* when it ends */
    bool total_omits_sync;
};

/* False, and zeros, if the JVM has no such counters, as with -XX:-UsePerfData. */
bool jvm_read_safepoints(struct jvm_safepoints *safepoints);

enum { GC_NAME_BYTES = 80 };

/* The collector's work within a safepoint. Its concurrent work is never reported. */
struct jvm_gc_pause {
    int64_t start_ns, end_ns; /* monotonic */
    struct jvm_safepoints at_start;
    char name[GC_NAME_BYTES]; /* as in "full GC (System.gc())"; at least "GC" */
};

/* How many GC pauses have been reported. They are numbered from 0. */
uint64_t jvm_gc_pause_count(void);

/* False if the pause is too old: only the latest few hundred are kept. */
bool jvm_read_gc_pause(uint64_t number, struct jvm_gc_pause *pause);

/* When the GC pause that is under way began, or 0. */
int64_t jvm_open_gc_pause_start_ns(void);

/* ---- A control function. It reads files, so do not hold the sampler lock. */

/* The kernel gives a cgroup its CPU quota once a period, and throttles it when the quota is used up. */
struct jvm_throttling {
    uint64_t periods; /* in which the cgroup ran at all */
    uint64_t throttled_periods;
    uint64_t throttled_ns;    /* summed over the CPUs */
    uint64_t limit_millicpus; /* the present limit; 0 if there is none */
};

/* The counters never fall. Only their differences have a meaning. */
struct jvm_throttling jvm_read_throttling(void);
