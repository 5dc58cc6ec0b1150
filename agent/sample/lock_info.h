/* A lock and its owner, as one look found them. Shared by the spans of all who waited then. One thread at a
 * time may use it. */
#pragma once

#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"

struct lock_info {
    size_t users;
    struct profile_lock labels;
    uintptr_t address; /* the lock's, at that look */
    struct jvm_thread owner;
    filter_bits owner_matches;
    uint32_t move; /* the latest of the stack table that its stack has been through */
    char texts[];
};

/* Copies the texts, and leaves the address and the owner to the caller. NULL if memory is short. */
struct lock_info *hold_new(const struct profile_lock *labels);

/* The rest accept NULL. */
struct lock_info *hold_retain(struct lock_info *hold);
void hold_release(struct lock_info *hold);

/* Fills in the lock and its owner. A running owner's stack is there only once it has answered. */
void hold_label(const struct lock_info *hold, struct sample_batch *span);
void hold_move(struct lock_info *hold, struct stack_compaction *move);
bool hold_says(const struct lock_info *hold, const struct profile_lock *labels);
