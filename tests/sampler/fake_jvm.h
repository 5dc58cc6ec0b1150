/* The stacks' half of jvmti/jvm.h, over threads that a test moves by hand. A thread's id is its index. */
#pragma once

#include <stdatomic.h>

#include "jvmti/jvm.h"

enum { FAKE_THREADS = 2048 };

struct fake_thread {
    _Atomic int place;    /* its one frame, which is named "m<place>" */
    _Atomic int hint;     /* two places may have the same */
    _Atomic bool in_java; /* so it has to be signalled */
    /* If not 0, where a signal finds it instead: in Java code if positive, else outside at the opposite. */
    _Atomic int slips_to;
    _Atomic int outruns; /* so many more walks from outside fail */
};

extern struct fake_thread fake_threads[FAKE_THREADS];
extern _Atomic uint64_t fake_proofs; /* calls of jvm_proof_holds */

/* To a place with a hint of its own. */
void fake_move(int thread, int place);
