/* When the whole JVM stood still: at its safepoints, or because its container was throttled. */
#pragma once

#include "profile/time/figures.h"

enum { MAX_PAUSE_CAUSES = 32 };

struct pause_cause {
    const char *name; /* points into the profile; see profile/pause_figures.h */
    bool is_gc;
    struct figure figure; /* in nanoseconds. A pause that began before the range counts too. */
};

struct throttling {
    uint64_t periods; /* of the CPU quota; 0 if no limit is known */
    uint64_t throttled_periods;
    uint64_t throttled_ns;    /* summed over the CPUs */
    uint64_t limit_millicpus; /* 0 unless it was throttled */
};

struct pauses {
    uint64_t watched_ns; /* summed over the JVMs of merged files; 0 if the profile knows nothing of pauses */
    bool is_gc_only;     /* other safepoints could not be seen */
    struct figure all;
    uint64_t gc_ns;
    const char *longest_cause;                   /* NULL if there was no pause */
    struct pause_cause causes[MAX_PAUSE_CAUSES]; /* the largest total first */
    size_t cause_count;
};

#define WHOLE_PROFILE ((struct tick_range){0, UINT64_MAX})

void pauses_find(struct pauses *pauses, const struct profile *profile, struct tick_range when);
struct throttling throttling_find(const struct profile *profile, struct tick_range when);

/* What stopped the JVM for so much of a spike that it may explain the spike. */
struct spike_stall {
    const char *pause; /* the largest cause of the pauses; NULL if they took little of the spike */
    bool is_gc;
    uint64_t paused_ns;           /* of all causes */
    struct throttling throttling; /* zeros unless it was frequent, and twice as frequent as at other times */
};

struct spike_stall spike_stall_find(const struct profile *profile, struct tick_range spike);
