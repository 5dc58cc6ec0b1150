/* Writes the chains that samples use into our own field. */
#pragma once

#include "output/pprof/encoder.h"
#include "output/stack_numbering.h"

struct hop_writer {
    struct pprof_writer *writer;
    const struct stack_numbering *stacks;
    uint32_t *numbers; /* the file's number for each chain, NO_CHAIN included; starts zeroed */
    uint32_t count;    /* of the hops written */
};

/* Writes those of the chain's hops that the file does not have yet. False, with errno set, on failure. */
bool pprof_put_chain(struct hop_writer *hops, uint32_t chain);
