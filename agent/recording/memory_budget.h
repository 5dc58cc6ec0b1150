/* Divides a recording's memlimit between its profiles and all else that the agent holds: the state of each
 * thread, the feed's call tree, native symbols and buffers. That overhead is measured, so it needs no list of
 * its parts. Each recording counts the whole overhead, also what it shares with others. One thread at a time
 * may use budgets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A snapshot of up to this size is part of the overhead. */
#define BUDGET_SMALL_COPY_BYTES ((size_t)128 << 10)

/* Starts zeroed but for limit_bytes. */
struct budget {
    size_t limit_bytes;
    size_t overhead_bytes;
    size_t share_bytes; /* for the profiles, and the writing of them */
    size_t bound_bytes; /* the most that the recording takes: limit_bytes, unless that is too low */
    size_t held_bytes;  /* by the profiles, at the last update */
};

/* Does the part of an update that may take milliseconds. Call it first, without the turn. */
void budget_prepare_update(void);

struct budget_needs {
    size_t held_bytes;      /* what the recording's profiles have allocated */
    size_t committed_bytes; /* what they need at least: all that is in them, and the writing of it */
    size_t useful_bytes;    /* what they need to hold a stack or two of each thread */
    size_t threads;
    bool has_native_frames;
    size_t growth_bytes; /* by how much the feed may yet grow */
};

/* Call with the turn. */
void budget_update(struct budget *budget, const struct budget_needs *needs);

/* Call when the profiles have been freed. */
void budget_close(struct budget *budget);
