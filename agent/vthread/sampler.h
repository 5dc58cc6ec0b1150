/* Samples virtual threads. At each tick it walks all that are mounted, and a random selection of the others
 * that is small enough to bound the cost. It calls JNI, so do not hold the sampler lock: it takes that lock
 * itself for each sample. One thread at a time may use it. */
#pragma once

#include "agent/vthread/samples.h"

struct vthread_sampler {
    struct thread_set *threads;
    struct vthread_samples *samples;
    int64_t interval_ns;
    bool finds_owners;
    struct jvm_stack stack; /* with fingerprint, the buffers for a walk */
    struct jvm_fingerprint fingerprint;

    /* Estimates of the number of unmounted threads: */
    double total;
    double matching; /* any filter */
    double matching_by_filter[MAX_FILTERS];

    double sample_cost_ns; /* CPU time, as a moving average */
    double chance;         /* of an unmounted thread, in the latest pass */
    double max_weight;     /* of any sample so far */
    int64_t last_pass_ns;
};

/* threads and samples must outlive it. False if memory is short. Either way, it must be cleared. */
bool vthread_sampler_init(struct vthread_sampler *sampler, const struct sampler_config *config,
                          struct thread_set *threads, struct vthread_samples *samples);
void vthread_sampler_clear(struct vthread_sampler *sampler);

/* Estimates the number of threads afresh, and takes no samples. Call it before the first pass. */
void vthread_sampler_count(struct vthread_sampler *sampler, uint64_t random);

/* Call vthread_samples_begin_pass first. */
void vthread_sampler_pass(struct vthread_sampler *sampler, uint64_t random);
