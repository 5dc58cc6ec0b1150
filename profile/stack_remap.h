/* Copies stacks from one profile's call tree into another's, each frame once. One thread at a time may use
 * it. */
#pragma once

#include "profile/profile.h"

/* Start it with the two profiles and zeros. Both may grow meanwhile. */
struct stack_remap {
    const struct profile *from;
    struct profile *to;
    uint32_t *copies; /* by stack; STACK_ROOT if there is none yet */
    size_t capacity;
};

/* STACK_OVERFLOW if it does not fit. */
uint32_t stack_remap_id(struct stack_remap *remap, uint32_t stack);

/* Forgets the copies, and keeps the profiles. */
void stack_remap_clear(struct stack_remap *remap);
