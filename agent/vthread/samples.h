/* Turns looks at virtual threads into spans. A look stands for the ticks of its pass, times the weight of the
 * draw, so nothing is kept of a thread from one pass to the next. One thread at a time may use it. */
#pragma once

#include "agent/sample/lock_owners.h"
#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"
#include "filter/thread_set.h"

struct vthread_samples;

/* As in struct sampler_setup. NULL if memory is short. */
struct vthread_samples *vthread_samples_new(struct stack_table *stacks, struct thread_set *owners,
                                            const struct batch_sink *sink);
void vthread_samples_free(struct vthread_samples *sightings); /* accepts NULL; emits nothing */

/* Emits those so far, with the answers to their signals. Returns the first tick for which one is still
 * awaited, or UINT64_MAX. Not for the middle of a pass. */
uint64_t vthread_samples_emit(struct vthread_samples *sightings);

/* Does vthread_samples_emit, and returns its result. The looks that follow stand for these ticks. */
uint64_t vthread_samples_begin_pass(struct vthread_samples *sightings, uint64_t first_tick, uint64_t ticks);

struct look {
    const struct jvm_thread *thread;
    char *name; /* these two are taken over */
    char *pool;
    filter_bits matches;
    double weight;
    enum jvm_walk_result outcome; /* of jvm_walk_remote */
    const struct jvm_stack *stack;
};

/* False if memory is short, and the look is lost. */
bool vthread_samples_add(struct vthread_samples *sightings, const struct look *look);

struct lock_owner_stats vthread_samples_counts(const struct vthread_samples *sightings);

void vthread_samples_move(struct vthread_samples *sightings, struct stack_compaction *move);

/* Gives sink those that have not been emitted. */
void vthread_samples_report(const struct vthread_samples *sightings, const struct batch_sink *sink);
