/* Finds the owners of the locks that threads wait for, the owners of the locks that those wait for, and so
 * on. It looks up each lock once in a pass, however many threads wait for it. An owner outside the filters is
 * walked, but never signalled. The sampler lock protects it.
 *
 * The samplers of platform and of virtual threads each need their own, since their passes are independent. */
#pragma once

#include "agent/sample/lock_info.h"
#include "agent/sample/peers.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/thread_snapshot.h"
#include "filter/thread_set.h"

struct lock_owners;

/* The arguments must outlive it. `threads` gives the owners' names. NULL if memory is short. */
struct lock_owners *lock_owners_new(struct stack_table *stacks, struct label_texts *texts,
                                    struct thread_set *threads, struct peers *peers);
void lock_owners_free(struct lock_owners *owners); /* accepts NULL */

/* Collects the stacks of the owners that were signalled. Returns whether some have yet to arrive. */
bool lock_owners_collect(struct lock_owners *owners);

void lock_owners_begin_pass(struct lock_owners *owners, int64_t now_ns);

/* The chain that begins with the lock, or NULL if there is none. The pointer stays the same while the labels
 * of all hops do. Retain it to keep it beyond the next call. The caller must have seen the waiter in `stack`
 * both before and after it read the lock. `pool` is the waiter's, and `earlier` its previous result or NULL.
 */
struct lock_chain *lock_owners_find(struct lock_owners *owners, const struct jvm_thread *waiter,
                                    uint32_t pool, uint32_t stack, const struct jvm_lock *lock,
                                    struct lock_chain *earlier);

struct lock_owner_stats {
    uint64_t lookups; /* that were due: one for each chain in each pass */
    uint64_t skipped; /* those of them that the CPU budget did not allow */
};

/* These two accept NULL. */
void lock_owners_add_stats(const struct lock_owners *owners, struct lock_owner_stats *sum);
void lock_owners_remap(struct lock_owners *owners, struct compaction *compaction);
