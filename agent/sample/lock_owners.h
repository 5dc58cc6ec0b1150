/* Finds out who holds the locks that threads wait for: once a pass for each lock, however many wait. An owner
 * outside the filter is read, but never signalled. One thread at a time may use it. */
#pragma once

#include "agent/sample/lock_info.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/thread_snapshot.h"
#include "filter/thread_set.h"

struct lock_owners;

/* Both must outlive it. NULL if memory is short. */
struct lock_owners *lock_owners_new(struct stack_table *stacks, struct thread_set *threads);
void lock_owners_free(struct lock_owners *holds); /* accepts NULL */

/* Takes the answers of owners that were signalled. Returns whether some are still awaited. */
bool lock_owners_collect(struct lock_owners *holds);

void lock_owners_begin_pass(struct lock_owners *holds, int64_t now_ns);

/* What the thread waits for now: the same pointer as before while nothing has changed, and NULL if it waits
 * for no lock. earlier is the answer while the JVM's objects cannot be read. Valid during this pass. */
struct lock_info *lock_owners_look(struct lock_owners *holds, const struct jvm_thread *waiter,
                                   struct thread_snapshot scene, struct lock_info *earlier);

struct lock_owner_stats {
    uint64_t lookups; /* at a lock, once a pass */
    uint64_t skipped; /* of those, for want of time */
};

void lock_owners_add_counts(const struct lock_owners *holds,
                            struct lock_owner_stats *counts);                    /* accepts NULL */
void lock_owners_move(struct lock_owners *holds, struct stack_compaction *move); /* accepts NULL */
