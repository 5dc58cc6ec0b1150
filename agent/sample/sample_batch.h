/* What the sampler emits: a stretch of ticks that one thread spent under one name, in one stack and state. */
#pragma once

#include "filter/thread_set.h"
#include "jvmti/jvm.h"
#include "profile/profile.h"

struct sample_batch {
    /* With the names of the thread and of a lock's owner, but without owner_outside. Valid during the call.
     */
    struct profile_labels labels;
    struct match_state match_state;
    filter_bits owner_matches;
    uint32_t stack; /* an id from the sampler's stack table; STACK_ROOT while it matches no filter */
    struct tick_range when;
    uint64_t ticks; /* the stretch's length, times the weight of a thread that stands for others */
};

struct batch_sink {
    void *context;
    void (*take)(void *context, const struct sample_batch *span);
    /* sampler_report calls neither of these: */
    void (*take_home)(void *context, const char *pool, const char *home); /* as profile_set_home */
    void (*take_cpu)(void *context, filter_bits matches, const char *home, const struct jvm_cpu_times *more);
};
