/* What the samplers emit for a request or a single wait: when it has ended, and when a profile is taken. */
#pragma once

#include "agent/sample/thread_sample.h"
#include "profile/request/request.h"

struct open_step {
    struct thread_sample sample;
    uint32_t ticks;
};

/* Like a batch, it is valid only during the sink's call. */
struct request_report {
    enum request_list list;
    struct request request;        /* in the engine's ticks, and with its steps in `steps` */
    const struct open_step *steps; /* request.step_count of them */
    uint32_t counted_endpoint;     /* its endpoint as samples have it; an id in struct label_texts */
    filter_bits matches;
    /* The tick that found it ended. For an open one, the first tick that has not been sampled. */
    uint64_t noticed_tick;
};
