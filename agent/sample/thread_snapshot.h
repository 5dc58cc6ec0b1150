/* A thread's stack and state, as one sample found them. state_and_idle.h makes one. */
#pragma once

#include "profile/labels.h"

/* The kind of lock that a thread waits for, if that lock can have an owner. */
enum contention { CONTENTION_NONE, CONTENTION_MONITOR, CONTENTION_SYNCHRONIZER };

struct thread_snapshot {
    uint32_t stack; /* an id in the stack table; with STACK_ROOT, the ticks are not counted */
    uint8_t state;  /* an enum thread_state */
    bool idle;
    uint8_t contention; /* an enum contention */
    bool peer_accepted;
    uint32_t peer; /* an id in struct label_texts; see peers.h */
};

/* Whether a sample's labels can change while its stack stays the same. A park, wait or sleep cannot end
 * without changing the stack, but the owner of an awaited lock can move meanwhile. */
static inline bool thread_snapshot_changes_in_place(struct thread_snapshot snapshot)
{
    return snapshot.contention || (snapshot.state != STATE_WAITING && snapshot.state != STATE_SLEEPING);
}

static inline bool thread_snapshot_equals(struct thread_snapshot a, struct thread_snapshot b)
{
    return a.stack == b.stack && a.state == b.state && a.idle == b.idle && a.peer == b.peer &&
           a.peer_accepted == b.peer_accepted;
}
