/* Decides in which passes a census may be asked. Hold the sampler lock. A budget's burst must be 0. A lookup
 * that belongs to no pass always takes its turn, and its caller pays. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"

/* All waiters of a pass draw the same number, so that they share a search. */
bool search_takes_turn(struct cpu_budget *budget, const struct jvm_lock *lock);

/* Charges the thread's CPU time since start_cpu_ns, and returns that. */
int64_t search_charge(struct cpu_budget *budget, const struct jvm_lock *lock, int64_t start_cpu_ns);
