/* Finds the loops around a call, and tells what ends them. A loop is the instructions from the target of a
 * backward jump to the last such jump. */
#pragma once

#include "base/call_context.h"
#include "jvmti/bytecode/listing.h"

struct loop {
    size_t first, last;
};

static inline bool loop_is_outside(struct loop loop, size_t index)
{
    return index < loop.first || index > loop.last;
}

/* Whether the instruction leaves the loop without a condition of its own: a break or a return. */
bool loop_leaves_at(const struct listing *listing, struct loop loop, size_t index);

/* Whether only a flag or a field that has become null ends the loop: `while (running && peer != null)`. */
bool loop_ends_on_fields(const struct listing *listing, struct loop loop);

struct loops_around {
    enum loop_kind kind; /* the highest of any loop */
    struct loop loop;    /* the outermost of that kind */
    bool works;          /* that loop does more than wait and test */
    bool works_after;    /* it does so after the call */
    bool runs_tasks;     /* it makes a call such as job.run() */
    bool in_counted;     /* the innermost loop is LOOP_COUNTED */
    size_t round_start;  /* the first instruction of the outermost loop; 0 if there is none */
};

/* In `x = queue.take(); while (x != END) { handle(x); x = queue.take(); }`, both calls count as the start of
 * the loop's round: the first is in the loop, and nothing comes before either. */
struct loops_around loops_around(const struct listing *listing, size_t call);
