/* Decides whether a waiting thread is stuck: it has not run for 5 s, and neither have the owners
 * that it waits for.
 *
 * An unchanged stack proves nothing, since a loop can be at the same place at every sample. So we compare
 * the threads' CPU clocks. Under heavy contention a thread may wait for long although all is moving. That is
 * why owners count, and why a wait without an owner is not stuck while other threads leave the same queue.
 * The holders of a pool's connections count as owners, if they are all known. */
#pragma once

#include "agent/hang/names.h"
#include "agent/hang/wait_graph.h"
#include "agent/vthread/watched.h"

/* Set the first two members, and leave the rest zero. */
struct stuck_check {
    struct hang_namer namer;
    const struct watched_threads *virtual_threads; /* may be NULL */
    int64_t now_ns;
    uint64_t tick;      /* the latest that was sampled */
    int64_t resumed_ns; /* the end of the latest time in which the whole process may have been stopped */
    int64_t queue_moved_ns[WAIT_QUEUES];
};

/* A platform or virtual thread, in a wait that is being watched. */
struct waiting_thread {
    const struct jvm_thread *thread; /* NULL for a virtual thread, which is watched only until it runs */
    enum contention contention;
    bool has_unwatched_peers; /* so we may miss that others leave its queue */
    struct thread_progress *progress;
};

/* Begins and ends watching one wait of a thread. queue is as in struct wait_frames, or 0. */
void stuck_check_begin(const struct stuck_check *check, struct thread_progress *progress, uint64_t first_tick,
                       uint16_t queue);
void stuck_check_end(struct stuck_check *check, struct thread_progress *progress);

/* Updates the thread's progress. lock is what it waits for in the graph, or NO_ID. */
void stuck_check_thread(struct stuck_check *check, const struct waiting_thread *waiting,
                        struct wait_graph *graph, uint32_t lock);
