/* What the JDK's frames at the top of a waiting thread's stack tell about the wait. */
#pragma once

#include "agent/sample/thread_snapshot.h"
#include "profile/stack/call_tree.h"

enum { WAIT_QUEUES = 1024 };

struct wait_frames {
    bool parks_without_timeout;
    bool is_object_wait;     /* whose frames do not show a timeout */
    bool is_uninterruptible; /* Lock.lock */
    bool wants_write_lock;
    bool differs_each_time; /* the frames hold a new node, or the time at which the wait began */
    /* Above 0 and below WAIT_QUEUES if threads may take turns in this wait, as for a Semaphore or a pooled
     * connection. Threads that may be in the same queue get the same number. */
    uint16_t queue;
};

/* Whether a thread in this snapshot could be stuck. */
bool is_busy_wait(struct thread_snapshot snapshot);

struct wait_frames wait_frames_of(const struct call_tree *tree, uint32_t stack);

/* Whether the stack is that of a worker which Jetty keeps for accepting or selecting. It takes no task from
 * the pool's queue until the server stops, or until an idle worker replaces it. */
bool is_leased_worker(const struct call_tree *tree, uint32_t stack);
