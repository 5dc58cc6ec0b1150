/* Follows a loop's input, the object that each round takes, to see what the loop does with it. */
#pragma once

#include "jvmti/bytecode/loops.h"

/* Whether the input of the round can end the loop, as in `while ((row = rows.take()) != END)`. `call` is the
 * call that gives the input, or the wait before it. */
bool loop_ends_on_input(const struct listing *listing, struct loop loop, size_t call);

/* Whether the method runs that input as a task: `jobs.take().run()`, `runTask(job)`. */
bool runs_input(const struct listing *listing, size_t call);

/* Whether the call is on a local variable that the method has filled with a new object, or with the result of
 * a query: `rows = database.query(sql); rows.take()`. */
bool makes_receiver(const struct listing *listing, size_t call);
