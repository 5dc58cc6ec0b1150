/* Finds spikes: periods in which far more of a pool's threads than usual were at one cause, or were busy. */
#pragma once

#include "analysis/cause/causes.h"

enum { SPIKES_KEPT = 3 };

struct spike {
    struct tick_range when;
    bool is_open;         /* the spike had not ended when the profile did */
    bool is_spread;       /* the pool's busy threads rose, but no single cause did */
    double threads;       /* the median during the spike */
    double usual_threads; /* the median over the pool's whole life */
    struct cause cause;   /* counted during the spike only; the largest cause if is_spread */
    uint64_t ticks;       /* during the spike: the cause's, or all the pool's busy ticks if is_spread */
};

struct spikes {
    struct spike rows[SPIKES_KEPT]; /* the largest first */
    size_t count;
};

/* A profile without a timeline has no spikes. False if memory is short. */
bool spikes_find(struct spikes *spikes, const struct profile *profile, const struct call_sites *sites);
