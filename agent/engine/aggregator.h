/* Writes into a profile the part of a sampler's spans that belongs to one filter and one stretch of ticks. */
#pragma once

#include "agent/sample/sample_batch.h"
#include "profile/stack_remap.h"

/* Maps the ids of the engine to those of the profile. Starts zeroed. */
struct aggregator_cache {
    struct stack_remap stacks;
};

struct aggregator {
    struct profile *profile;
    const struct profile *source; /* set by the engine */
    struct aggregator_cache cache;
    filter_bits filter;
    bool keeps_threads_apart;
    uint64_t first_tick;
    uint64_t end_tick;       /* may be raised or lowered while no span has reached it */
    struct profile *frozen;  /* see freeze.h; NULL unless graft.to is a supplement */
    uint64_t frozen_tick;    /* the profile has all ticks before this one, so they are not taken again */
    struct aggregator *next; /* the feed's */
};

/* As span_sink.take, with the ledger as its context. */
void aggregator_take(void *context, const struct sample_batch *span);

/* The first tick that it still takes. */
uint64_t aggregator_start_tick(const struct aggregator *aggregator);

/* Adds to totals what aggregator_take would add to those of the profile. */
void aggregator_count(const struct aggregator *aggregator, const struct sample_batch *span,
                      struct profile_totals *totals);

/* Frees the cache. Call it before the aggregator gets another profile. */
void aggregator_clear_cache(struct aggregator *aggregator);
