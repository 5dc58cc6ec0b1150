/* What a method's bytecode says about one call in it. jvmti/ finds this out, and profile/idle/ uses it to
 * tell a loop that waits for work from a task that waits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The loop around a call, from the least to the most likely to be a thread's permanent loop. */
enum loop_kind {
    LOOP_NONE,
    LOOP_COUNTED,  /* for (i = 0; i < n; i++), for (x : list), or until a deadline */
    LOOP_RETRY,    /* ends as soon as it has a result: while ((reply = queue.poll()) == null) */
    LOOP_ON_DATA,  /* ends on some result: while ((line = in.readLine()) != null) */
    LOOP_ON_FLAG,  /* ends only on a field, or on a call such as isRunning() */
    LOOP_UNENDING, /* no condition ends it */
};

/* "Earlier" means earlier in the same round of the outermost loop around the call, or in the method if there
 * is no loop. */
struct call_context {
    bool is_known;      /* if false, all else is zero */
    uint8_t loop;       /* an enum loop_kind: the highest of all loops around the call */
    bool loop_works;    /* that loop does more than wait and test, unlike while (!ready) lock.wait() */
    bool then_works;    /* it does so after the call */
    bool ends_on_input; /* what a round takes can end that loop, as an end marker does */
    bool ends_on_state; /* only flags and null fields end that loop: while (running && peer != null) */
    bool pumps; /* that loop runs tasks until some other condition holds: while (!hasRoom()) mail.take().run()
                 */
    bool result_ends_loop; /* the boolean that the call returns can end that loop */
    bool runs_input;       /* the method runs what it takes, as a worker does */
    bool makes_queue;      /* the method has itself made or asked for the object that it calls */
    bool in_counted;       /* the innermost loop around the call is LOOP_COUNTED */
    bool returns_value;    /* the method can return something other than null */
    bool has_arguments;    /* the call has; for a wait, that is a timeout */
    bool after_fetch;      /* on every path, an earlier call such as take() or accept() has given an input */
    bool after_read;       /* likewise, a call such as readLine() */
    bool after_wait;       /* on some path, an earlier call has waited or fetched */
    bool after_output;     /* on some path, an earlier call has sent or submitted something */
    bool after_rename;     /* likewise, the thread has been renamed, as for a task */
    bool is_only_call;     /* the method makes no other call, but for those about interrupts */
    bool on_shutdown;      /* the call is on the result of one such as getTerminationFuture() */
    bool gets_input;       /* the call has no arguments, and the loop goes on to work with the object that it
                              returns */
    bool uses_input;       /* the call is on, or is given, what an earlier call in this round has returned */
    bool then_fetches;     /* the next call fetches an input, and no later call hands work on */
    bool then_stops;       /* the next statement is this.stop() or this.shutdown() */
    bool drops_result;     /* the method ignores what the call returns */
    bool holds_lock;       /* the method has taken a lock, and still holds it */
    bool then_adds;        /* the next call after the wait adds to a collection, as a producer's does */
    bool gives_back;       /* the method always puts the call's result back where it came from */
};
