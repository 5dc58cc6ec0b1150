/* What agent/hang/ knows of one thread's current wait. All zero but was_idle if the thread is not watched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread_progress {
    int64_t since_ns;    /* the thread has not moved since then, as far as the checks show */
    uint64_t first_tick; /* at which the wait began */
    uint64_t evidence;   /* changes when the thread moves; 0 if it may have moved */
    /* For a wait for a connection, from the checks at which all holders were known: */
    uint64_t holders; /* as evidence */
    int64_t holders_since_ns;
    int64_t holders_seen_ns;

    uint32_t deadlock;  /* the number of the deadlock that it is in or behind, or 0 */
    uint32_t lock_type; /* with owner, ids in struct label_texts; only for a stuck thread */
    uint32_t owner;
    uint16_t queue; /* as in struct wait_frames */
    uint8_t wait;   /* an enum hang_wait */
    bool owner_is_inferred : 1;
    bool is_checked : 1;
    bool is_stuck : 1;
    bool was_idle : 1; /* at some earlier look */
};
