/* A thread's stack and state, as one sample found them. state_and_idle.h makes one. */
#pragma once

#include "profile/idle_label.h"

/* What a thread waits for, if that can have an owner. See enum jvm_wait. */
enum contention {
    CONTENTION_NONE,
    CONTENTION_MONITOR,
    CONTENTION_SYNCHRONIZER,
    CONTENTION_RESULT,
    CONTENTION_CONNECTION
};

struct thread_snapshot {
    uint32_t stack;     /* an id in the stack table; with STACK_ROOT, the ticks are not counted */
    uint8_t state;      /* an enum thread_state */
    uint8_t idleness;   /* an enum idleness */
    uint8_t contention; /* an enum contention */
    bool in_first_task; /* as in struct sampled_thread */
    bool peer_accepted;
    bool peer_is_stdin;
    uint32_t peer; /* an id in struct label_texts; see peers.h */
};

static inline bool thread_snapshot_is_idle(struct thread_snapshot snapshot)
{
    if (snapshot.idleness == IDLE_IF_INBOUND)
        return snapshot.peer_accepted || snapshot.peer_is_stdin;
    if (snapshot.idleness == IDLE_IN_FIRST_TASK)
        return snapshot.in_first_task;
    return snapshot.idleness != IDLE_NO;
}

static inline bool thread_snapshot_is_inferred_idle(struct thread_snapshot snapshot)
{
    return snapshot.idleness != IDLE_BY_RULE && thread_snapshot_is_idle(snapshot);
}

/* Whether a sample's labels can change while its stack stays the same. A park, wait or sleep cannot end
 * without changing the stack, but the owner of an awaited lock can move meanwhile. */
static inline bool thread_snapshot_changes_in_place(struct thread_snapshot snapshot)
{
    return snapshot.contention || (snapshot.state != STATE_WAITING && snapshot.state != STATE_SLEEPING);
}

static inline bool thread_snapshot_equals(struct thread_snapshot a, struct thread_snapshot b)
{
    return a.stack == b.stack && a.state == b.state && a.idleness == b.idleness && a.peer == b.peer &&
           a.peer_accepted == b.peer_accepted;
}
