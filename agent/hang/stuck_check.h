/* Decides whether a waiting platform thread is stuck: it has not run for 5 s, and neither have the owners
 * that it waits for.
 *
 * An unchanged stack proves nothing, since a loop can be at the same place at every sample. So we compare
 * the threads' CPU clocks. Under heavy contention a thread may wait for long although all is moving. That is
 * why owners count, and why a wait without an owner is not stuck while other threads leave the same queue. */
#pragma once

#include "agent/hang/names.h"
#include "agent/hang/wait_graph.h"
#include "agent/platform/sampled_thread.h"

/* Set the first member, and leave the rest zero. */
struct stuck_check {
    struct hang_namer namer;
    int64_t now_ns;
    uint64_t tick;      /* the latest that was sampled */
    int64_t resumed_ns; /* the end of the latest time in which the whole process may have been stopped */
    int64_t queue_moved_ns[WAIT_QUEUES];
};

/* Whether sampled->progress is about the thread's current wait. */
static inline bool progress_is_current(const struct sampled_thread *sampled)
{
    return !sampled->is_pending && sampled->progress.since_ns >= sampled->snapshot_ns &&
           sampled->progress.since_ns != 0;
}

/* Begins and ends watching one wait of a thread. */
void stuck_check_begin(const struct stuck_check *check, struct sampled_thread *sampled,
                       const struct call_tree *stacks);
void stuck_check_end(struct stuck_check *check, struct thread_progress *progress);

/* Updates the thread's progress. lock is what it waits for in the graph, or NO_ID. */
void stuck_check_thread(struct stuck_check *check, struct sampled_thread *sampled, struct wait_graph *graph,
                        uint32_t lock);
