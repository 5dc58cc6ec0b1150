/* Decides in which passes a census may be asked. Hold the sampler lock.
 *
 * The draw comes before the lookup, whether that would need a search or not. Otherwise lookups would succeed
 * until an owner changes and then be skipped, and long holds would get too large a share. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"

typedef enum jvm_lookup_result owner_search(struct jvm_lock *lock, struct jvm_thread *owner);

/* Runs the search and charges it, or else gives JVM_GC_ACTIVE and sets is_skipped. The budget's burst must be
 * 0. A lookup that belongs to no pass always runs, and its caller pays. */
enum jvm_lookup_result search_within_budget(struct cpu_budget *budget, owner_search *search,
                                            struct jvm_lock *lock, struct jvm_thread *owner);
