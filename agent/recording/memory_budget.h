/* Divides a recording's memlimit between its profiles and the overhead. The overhead is everything else that
 * the agent holds: the state of each thread, the engine's call tree, native symbols and buffers. It is
 * measured, so no list of its parts is needed. Each recording counts the whole overhead, even the part that
 * it shares with other recordings. Call these functions with the control lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A snapshot of up to this size is part of the overhead. */
#define SMALL_COPY_BYTES ((size_t)128 << 10)

/* Starts zeroed but for limit_bytes. */
struct memory_budget {
    size_t limit_bytes;
    size_t overhead_bytes;
    size_t share_bytes;     /* for the profiles, and for writing them */
    size_t max_share_bytes; /* profiles that need more than this must shrink */
    bool is_raised;         /* the overhead has left the profiles too little of limit_bytes */
    size_t bound_bytes;     /* the most that the recording takes: limit_bytes, unless is_raised */
    size_t allocated_bytes; /* by the profiles, at the last update */
};

/* Does the part of an update that may take milliseconds. Call it first, without the sampler lock. */
void memory_budget_prepare_update(void);

struct memory_needs {
    size_t allocated_bytes;  /* what the recording's profiles have allocated */
    size_t committed_bytes;  /* the least that they need: their contents, and the memory to write them */
    size_t useful_bytes;     /* what they need to hold a stack or two of each thread */
    size_t threads;          /* that are sampled */
    size_t platform_threads; /* all of the JVM's */
    bool has_native_frames;
    size_t growth_bytes; /* by how much the engine may still grow */
};

/* Call it with the sampler lock. */
void memory_budget_update(struct memory_budget *budget, const struct memory_needs *needs);

/* Call when the profiles have been freed. */
void memory_budget_close(struct memory_budget *budget);
