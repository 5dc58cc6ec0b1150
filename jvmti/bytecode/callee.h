/* Finds out what a call instruction calls, from the constant pool. */
#pragma once

#include "jvmti/hotspot/method.h"

/* What a call does, as far as the callee's name and signature tell. */
enum callee_role {
    CALLEE_OTHER,
    CALLEE_WAIT,     /* sleep, await, waitForWork */
    CALLEE_FETCH,    /* take, accept, nextTask: gives an input */
    CALLEE_GET,      /* getTask: may give an input, or only a field's value */
    CALLEE_GETTER,   /* getQueue, getIdleTime: named like a fetch or a wait, but is neither */
    CALLEE_READ,     /* readLine, readInt */
    CALLEE_OUTPUT,   /* send, submit */
    CALLEE_ADD,      /* add: may fill a queue, but also a local list */
    CALLEE_PUT,      /* put, offer: both an output and an addition */
    CALLEE_LOCK,     /* lock, lockInterruptibly */
    CALLEE_UNLOCK,   /* unlock, and notify and signal, which come with it */
    CALLEE_RENAME,   /* setName */
    CALLEE_FLAG,     /* isRunning, interrupted, the get of an AtomicBoolean */
    CALLEE_HAS_NEXT, /* of an iterator */
    CALLEE_CLOCK,    /* nanoTime */
};

struct callee {
    uint8_t role; /* an enum callee_role */
    bool is_void;
    bool returns_object;
    bool has_arguments;
    bool runs_task; /* job.run(), runTask(job); but not apply(row) */
    bool stops;     /* stop(), shutdown() */
};

/* cache_index is the call's operand. False if the JVM does not export its constant pool's cache, or if the
 * entry is not a method. */
bool callee_read(const struct method *method, uint16_t cache_index, struct callee *callee);
