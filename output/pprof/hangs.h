/* Writes a profile's deadlocks and stuck threads into the extension. */
#pragma once

#include "output/pprof/encoder.h"
#include "output/stack_numbering.h"

/* Call it before the stacks are numbered. */
void pprof_mark_hang_stacks(const struct profile *profile, struct stack_numbering *stacks);

/* False, with errno set, on failure. */
bool pprof_put_hangs(struct pprof_writer *writer, const struct stack_numbering *stacks);
