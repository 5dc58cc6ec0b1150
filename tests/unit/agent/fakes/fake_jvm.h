/* jvmti/jvm.h, over threads that a test moves by hand. A thread's id is its index. */
#pragma once

#include <stdatomic.h>

#include "jvmti/jvm.h"

enum { FAKE_THREADS = 2048, FAKE_LOCKS = 4 };

struct fake_thread {
    _Atomic int place;    /* its one frame, which is named "m<place>" */
    _Atomic int anchor;   /* two places may have the same */
    _Atomic bool in_java; /* so it has to be signalled */
    _Atomic bool crosses; /* into or out of Java code, just after jvm_runs_java */
    _Atomic bool stalls;  /* its handler does not return while this is set, */
    _Atomic bool stalled; /* and sets this */
    /* If not 0, where a signal finds it instead: in Java code if positive, else outside at the opposite. */
    _Atomic int slips_to;
    _Atomic int goes_on_to;             /* if not 0, where it moves while its activity is read */
    _Atomic int outruns;                /* so many more walks from outside fail */
    _Atomic enum jvm_activity activity; /* outside Java code */
    _Atomic int lock;                   /* that it is entering; 0 for none */
};

/* Its type is "L<index>". */
struct fake_lock {
    _Atomic int owner;       /* 0 for none */
    _Atomic int checks_held; /* if above 0, the owner lets go at that check, counted from 1 */
    _Atomic bool hidden;
    _Atomic bool hides_owner;
    _Atomic bool is_virtual; /* its owner */
};

extern struct fake_lock fake_locks[FAKE_LOCKS];
extern _Atomic bool fake_hides_names;       /* of virtual threads */
extern struct jvm_cpu_times fake_cpu_times; /* of every thread */
extern struct fake_thread fake_threads[FAKE_THREADS];
extern _Atomic uint64_t fake_proofs;  /* calls of jvm_fingerprint_unchanged, */
extern _Atomic int64_t fake_proof_ns; /* each of which takes so long */

void fake_take_time(int64_t ns); /* sleeps */

/* To a place with a hint of its own. */
void fake_move(int thread, int place);

/* The rest is in fake_life.c. Starts or renames a thread, or with NULL ends it, and tells the listener. Keeps
 * the pointer. All are the calling thread, as far as signals go. */
void fake_name(int thread, const char *name);

/* A draw finds the threads from 1 to this, as virtual threads without a carrier. */
extern int fake_virtual_threads;
extern _Atomic uint64_t fake_draws; /* that have ended */

/* The next draw takes so long, as in a collector's pause. It clears this when it begins. */
extern _Atomic int64_t fake_pause_ns;

/* The next call of jvm_attach_agent_thread, or of jvm_virtual_begin, fails and clears its flag. */
extern _Atomic bool fake_refuses_attach, fake_refuses_begin;
