/* Adds to one profile the ticks of an engine's batches that match one filter and fall into one window of
 * ticks. While it is attached to an engine, the sampler lock protects it and its profile. */
#pragma once

#include "agent/sample/label_texts.h"
#include "agent/sample/sample_batch.h"
#include "base/minmax.h"
#include "profile/label_remap.h"
#include "profile/stack/stack_remap.h"
#include "profile/time/figures.h"
#include "profile/wait/hangs.h"

/* Maps the engine's ids to the profile's. It starts zeroed, and must be zeroed in a copy of an aggregator. */
struct aggregator_cache {
    struct stack_remap stacks;
    struct label_remap labels;
};

struct aggregator {
    struct profile *profile;
    filter_bits filter; /* one bit */
    bool keeps_threads_apart;
    uint64_t recording_tick; /* the first of the recording, of which this may be a later period */
    uint64_t first_tick;
    uint64_t end_tick;      /* may be raised or lowered while no batch has reached it */
    struct profile *frozen; /* see recording/freeze.h; NULL unless `profile` is a supplement to it */
    uint64_t frozen_tick; /* the frozen profile has all ticks before this one, so they are not added again */
    struct aggregator_cache cache;

    /* Set by the engine: */
    const struct call_tree *stacks; /* with texts, what the ids in a batch refer to */
    const struct label_texts *texts;
    struct aggregator *next;
};

/* These four are as in struct batch_sink. aggregator_add_cpu takes a reading that was made at `tick`. */
void aggregator_add_batch(struct aggregator *aggregator, const struct sample_batch *batch);
void aggregator_add_request(struct aggregator *aggregator, const struct request_report *report);
void aggregator_set_home(struct aggregator *aggregator, uint32_t pool, uint32_t home);
void aggregator_add_cpu(struct aggregator *aggregator, uint64_t tick, filter_bits matches, uint32_t pool,
                        const struct jvm_cpu_times *added);

/* As profile_add_figure, for the part of a range of the engine's ticks that lies in the window. */
void aggregator_add_figure(struct aggregator *aggregator, const struct figure_key *key, struct figure figure,
                           struct tick_range when);

/* As profile_add_hang, for a hang with the engine's ticks and stacks, if it overlaps the window. */
void aggregator_add_hang(struct aggregator *aggregator, const struct hang *hang);

/* Adds to *totals what aggregator_add_batch would add to the totals of the profile. */
void aggregator_count_batch(const struct aggregator *aggregator, const struct sample_batch *batch,
                            struct profile_totals *totals);

/* Empties and frees the cache. Call it when the aggregator gets another profile. */
void aggregator_clear_cache(struct aggregator *aggregator);

/* ---- The rest is for aggregator.c and aggregator_requests.c. */

/* The first tick that the aggregator still accepts. */
static inline uint64_t aggregator_start_tick(const struct aggregator *aggregator)
{
    return max_u64(aggregator->first_tick, aggregator->frozen_tick);
}

/* The id in the profile of one of the engine's stacks. */
uint32_t aggregator_stack_of(struct aggregator *aggregator, uint32_t stack);

/* The batch's labels as this recording keeps them, ready for cache.labels. */
struct label_ids aggregator_labels_of(struct aggregator *aggregator, const struct sample_batch *batch);
