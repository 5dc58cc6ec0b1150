/* Finds the method in which a lock's owner took the lock. The agent records that exactly for most monitors.
 * For other locks, and in older files, we infer it from the methods in which threads were seen to wait for
 * the lock. */
#pragma once

#include "analysis/site/call_site.h"

struct lock_taker {
    uint32_t
        stack;     /* the part of the owner's stack that ends in that method; STACK_ROOT if it is not known */
    bool is_exact; /* recorded, and not inferred */
};

/* The methods in which threads waited, for each class of lock. */
struct lock_takers {
    const struct call_sites *sites;
    struct string_table lock_types;
    struct intern_table methods;
};

/* sites must outlive *takers. False if memory is short. Either way, *takers must be cleared. */
bool lock_takers_init(struct lock_takers *takers, const struct call_sites *sites);
void lock_takers_clear(struct lock_takers *takers);

/* waiter is a sample of a thread that waited for a lock. */
struct lock_taker lock_taker_of(const struct lock_takers *takers, const struct sample *waiter);

/* The part of a waiter's stack that ends in the method which asked for the lock, or STACK_ROOT. */
uint32_t stack_that_waits(const struct call_sites *sites, uint32_t stack);
