/* Keeps the deadlocks that the wait graph has shown, from one look to the next. A deadlock is reported once
 * it has lasted for a second, and until its threads are seen to wait no more. */
#pragma once

#include "agent/hang/names.h"
#include "agent/hang/report.h"
#include "agent/hang/wait_graph.h"

enum { MAX_DEADLOCKS = 16 };

/* Set the first two members, and leave the rest zero. */
struct deadlocks {
    struct hang_namer namer;
    uint64_t seed; /* for the ids of hangs */

    struct deadlock *all[MAX_DEADLOCKS]; /* NULL where there is none */
    uint32_t last_number;
    /* Of the current look: */
    uint64_t looks;
    int64_t now_ns;
    uint64_t end_tick;
    uint64_t
        clean_tick; /* the end_tick of the latest look that would have found any deadlock; set by the user */
};

void deadlocks_clear(struct deadlocks *deadlocks);

/* Begins a look, with an empty graph. Checks the known deadlocks, and marks their threads in the graph. */
void deadlocks_begin_look(struct deadlocks *deadlocks, struct wait_graph *graph, int64_t now_ns,
                          uint64_t end_tick);

/* A thread in a filter, whose lock is in the graph. */
struct lock_waiter {
    uint32_t lock;
    /* For a platform thread: */
    const struct jvm_thread *thread;
    uint64_t unchanged_since; /* the tick from which it has had its stack */
    /* For a virtual thread, which has no `thread`: */
    filter_bits matches;
};

/* The number of the deadlock that the waiter is in or behind, or 0. */
uint32_t deadlocks_find(struct deadlocks *deadlocks, struct wait_graph *graph,
                        const struct lock_waiter *waiter);

/* The platform threads of one filter that wait behind each deadlock. It starts zeroed. */
struct deadlock_waiters {
    uint32_t counts[MAX_DEADLOCKS];
};

/* Counts a thread for which deadlocks_find has returned this number. */
void deadlocks_count_waiter(const struct deadlocks *deadlocks, uint32_t number,
                            const struct jvm_thread *thread, struct deadlock_waiters *waiters);

bool deadlocks_any(const struct deadlocks *deadlocks);
void deadlocks_report(const struct deadlocks *deadlocks, const struct deadlock_waiters *waiters,
                      const struct hang_report *report);

void deadlocks_remap(struct deadlocks *deadlocks, struct compaction *compaction);
