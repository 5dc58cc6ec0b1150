/* Copies stacks from one call tree into another, and remembers the copies' ids, so that each stack and each
 * frame is copied once. One thread at a time may use it. */
#pragma once

#include "profile/stack/call_tree.h"

struct id_map {
    uint32_t *ids; /* indexed by an id of `from`; 0 if there is no copy yet */
    size_t capacity;
};

/* Initialise from, to and keeps_bci, and leave the rest zero. Both trees may grow while the remap is in use.
 */
struct stack_remap {
    const struct call_tree *from;
    struct call_tree *to;
    bool keeps_bci; /* otherwise the calls on one line become one frame */
    struct id_map stacks;
    struct id_map frames;
};

/* The id in `to` of a stack of `from`. STACK_OVERFLOW if the stack does not fit or memory is short. */
uint32_t stack_remap_id(struct stack_remap *remap, uint32_t stack);

/* Frees the maps, and keeps the rest. The remap may be used again. */
void stack_remap_clear(struct stack_remap *remap);
