/* Numbers all threads, so that a search can go through them in random order and stop anywhere. A slot is a
 * platform thread, or a bin of one of the sets in which the JDK keeps virtual threads. The subtasks of a
 * thread's scopes are in that thread's slot. Only reads; hold the sampler lock. */
#pragma once

#include "jvmti/jvm.h"

/* One visit to each slot, in random order. Threads that start or end meanwhile shift the slots, so a thread
 * may be missed or met twice. All zero is a round that is over. */
struct slot_round {
    uint32_t count, left;
    uint32_t slot, stride;
    uint64_t serial; /* differs for each round */
    bool has_virtual;
    uint64_t seed; /* 0 unless it is from slot_round_probes */
};

struct slot_round slot_round_begin(bool has_virtual);

/* So many visits to the slots of another round, each drawn at random, so a slot may come twice. */
struct slot_round slot_round_probes(const struct slot_round *round, uint32_t visits);

/* Call it before the first visit at each later tick, since the sets move and grow. */
void slot_round_resume(const struct slot_round *round);

/* The next slot. round->left must be above 0. */
uint32_t slot_round_next(struct slot_round *round);

typedef void slot_visitor(void *context, const struct jvm_thread *thread);

/* A platform thread has no tid yet, and may have ended. */
void slot_visit(const struct slot_round *round, uint32_t slot, slot_visitor *visit, void *context);

/* A random number from 0 to limit - 1. A limit of 0 gives 0, since counts that were read during a GC can add
 * up to anything. */
uint32_t random_below(uint32_t limit);
