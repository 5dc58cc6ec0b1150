/* Looks at a random part of the virtual threads at each tick, so many that the cost stays bounded. It calls
 * into the JVM. One thread at a time may use it. */
#pragma once

#include "agent/vthread/samples.h"

struct vthread_sampler {
    struct thread_set *threads;
    int64_t interval_ns;
    bool seeks_owners;
    void *context;
    bool (*take)(void *context, const struct look *look); /* as vthread_samples_add */
    struct jvm_stack stack;                               /* the caller's buffers */
    struct jvm_fingerprint fingerprint;
    /* The rest starts zeroed. Estimates, of those without a carrier: */
    double total;
    double matching; /* any filter */
    double matching_each[MAX_FILTERS];
    double look_ns;    /* of CPU, lately */
    double max_weight; /* the largest weight that a look has had */
    int64_t last_pass_ns;
};

/* Makes the first estimates, with no looks. */
void vthread_sampler_count(struct vthread_sampler *survey, uint64_t random);

void vthread_sampler_pass(struct vthread_sampler *survey, uint64_t random);
