/* Numbers the stacks that a writer's samples use, from 1 and without gaps. The page and our pprof extension
 * both store stacks in this way: for each stack, the distance back to its caller's number, and its leaf
 * frame. */
#pragma once

#include "profile/model.h"

struct stack_numbering {
    const struct profile *profile;
    uint32_t *numbers; /* indexed by stack; 0 for the root and for unused stacks */
    uint32_t last_number;
    uint32_t next_stack; /* where stack_numbering_next goes on */
};

struct numbered_stack {
    uint32_t caller_distance; /* its number minus its caller's */
    uint32_t frame;           /* an id in the profile's call tree */
};

/* False if memory is short. Either way, *numbering must be cleared. */
bool stack_numbering_init(struct stack_numbering *numbering, const struct profile *profile);
void stack_numbering_clear(struct stack_numbering *numbering);

/* Marks the stack and its callers as used. Mark all stacks before the first call of stack_numbering_next. */
void stack_numbering_mark(struct stack_numbering *numbering, uint32_t stack);

/* Likewise, the stacks of a lock's owner and of all hops of the chain. */
void stack_numbering_mark_owners(struct stack_numbering *numbering, const struct profile_labels *labels);

/* Gives the next used stack the number last_number + 1. Callers come before their callees. False when all are
 * numbered; only then is numbering->numbers complete. */
bool stack_numbering_next(struct stack_numbering *numbering, struct numbered_stack *stack);
