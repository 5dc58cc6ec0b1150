/* Turns looks at virtual threads into spans. A look stands for the ticks of its pass, times the weight of the
 * draw, so nothing is kept of a thread from one pass to the next. One thread at a time may use it. */
#pragma once

#include "agent/sample/lock_owners.h"
#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"
#include "filter/thread_set.h"

struct sightings;

/* As in struct sampler_setup. NULL if memory is short. */
struct sightings *sightings_new(struct stack_table *stacks, struct thread_set *owners,
                                const struct span_sink *sink);
void sightings_free(struct sightings *sightings); /* accepts NULL; emits nothing */

/* Emits those so far, with the answers to their signals. Returns the first tick for which one is still
 * awaited, or UINT64_MAX. Not for the middle of a pass. */
uint64_t sightings_emit(struct sightings *sightings);

/* Does sightings_emit, and returns its result. The looks that follow stand for these ticks. */
uint64_t sightings_begin_pass(struct sightings *sightings, uint64_t first_tick, uint64_t ticks);

struct look {
    const struct jvm_thread *thread;
    char *name; /* these two are taken over */
    char *pool;
    filter_bits matches;
    double weight;
    enum jvm_outcome outcome; /* of jvm_walk_other */
    const struct jvm_stack *stack;
};

/* False if memory is short, and the look is lost. */
bool sightings_add(struct sightings *sightings, const struct look *look);

struct holds_counts sightings_counts(const struct sightings *sightings);

void sightings_move(struct sightings *sightings, struct stack_move *move);

/* Gives sink those that have not been emitted. */
void sightings_report(const struct sightings *sightings, const struct span_sink *sink);
