/* A request for the hangs that one recording should have. */
#pragma once

#include "filter/thread_set.h"
#include "profile/wait/hangs.h"

struct hang_report {
    filter_bits filter; /* one bit */
    uint64_t end_tick;  /* the first tick that has not been sampled */
    bool is_final;      /* the profile may get no later report, so the hangs are open */
    void *context;
    /* The hang has the engine's ticks and stacks, and is valid only during the call. */
    void (*add)(void *context, const struct hang *hang);
};
