/* Decides in which passes a census may be asked. Hold the sampler lock. A budget's burst must be 0. A lookup
 * that belongs to no pass always takes its turn, and its caller pays. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"

/* All waiters of a pass draw the same number, so that they share a search. */
bool search_takes_turn(struct cpu_budget *budget, const struct jvm_lock *lock);

struct search_start {
    int64_t cpu_ns, wall_ns;
};

struct search_start search_begin(void);

/* Charges the CPU time since start, and returns it. */
int64_t search_charge(struct cpu_budget *budget, const struct jvm_lock *lock, struct search_start start);
