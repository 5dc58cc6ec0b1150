/* Finds out who holds the locks that threads wait for: once a pass for each lock, however many wait. An owner
 * outside the filter is read, but never signalled. One thread at a time may use it. */
#pragma once

#include "agent/sample/lock_info.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/thread_snapshot.h"
#include "filter/thread_set.h"

struct holds;

/* Both must outlive it. NULL if memory is short. */
struct holds *holds_new(struct stack_table *stacks, struct thread_set *threads);
void holds_free(struct holds *holds); /* accepts NULL */

/* Takes the answers of owners that were signalled. Returns whether some are still awaited. */
bool holds_collect(struct holds *holds);

void holds_begin_pass(struct holds *holds, int64_t now_ns);

/* What the thread waits for now: the same pointer as before while nothing has changed, and NULL if it waits
 * for no lock. earlier is the answer while the JVM's objects cannot be read. Valid during this pass. */
struct hold *holds_look(struct holds *holds, const struct jvm_thread *waiter, struct scene scene,
                        struct hold *earlier);

struct holds_counts {
    uint64_t looks;   /* at a lock, once a pass */
    uint64_t skipped; /* of those, for want of time */
};

void holds_add_counts(const struct holds *holds, struct holds_counts *counts); /* accepts NULL */
void holds_move(struct holds *holds, struct stack_move *move);                 /* accepts NULL */
