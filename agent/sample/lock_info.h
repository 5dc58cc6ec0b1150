/* A lock and its owner, as one look found them. Shared by the spans of all who waited then. One thread at a
 * time may use it. */
#pragma once

#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"

struct hold {
    size_t users;
    struct profile_lock labels;
    uintptr_t address; /* the lock's, at that look */
    struct jvm_thread owner;
    filter_bits owner_matches;
    uint32_t move; /* the latest of the stack table that its stack has been through */
    char texts[];
};

/* Copies the texts, and leaves the address and the owner to the caller. NULL if memory is short. */
struct hold *hold_new(const struct profile_lock *labels);

/* The rest accept NULL. */
struct hold *hold_retain(struct hold *hold);
void hold_release(struct hold *hold);

/* Fills in the lock and its owner. A running owner's stack is there only once it has answered. */
void hold_label(const struct hold *hold, struct span *span);
void hold_move(struct hold *hold, struct stack_move *move);
bool hold_says(const struct hold *hold, const struct profile_lock *labels);
