/* Stretches of time in which far more threads than usual were at one cause, or busy at all. */
#pragma once

#include "analysis/causes.h"

enum { SPIKES_KEPT = 3 };

struct spike {
    struct tick_range when;
    bool is_open;          /* it had not ended when the profile did */
    bool is_spread;        /* the pool's busy threads rose, and no one cause did */
    double threads, usual; /* medians: of the spike, and of the pool's whole life */
    struct cause cause;    /* as it was then; if is_spread, the largest */
    uint64_t ticks;        /* of all that rose */
};

struct spikes {
    struct spike rows[SPIKES_KEPT]; /* the largest first */
    size_t count;
};

/* Finds none in a profile without a timeline. False if memory is short. */
bool spikes_find(struct spikes *spikes, const struct profile *profile, const struct call_sites *places);
