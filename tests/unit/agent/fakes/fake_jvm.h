/* jvmti/jvm.h, over threads that a test moves by hand. A thread's id is its index. */
#pragma once

#include <stdatomic.h>

#include "jvmti/jvm.h"

enum { FAKE_THREADS = 8192, FAKE_LOCKS = 10 };

enum { FAKE_LEAVES_JETTY = -1 }; /* a place with the frames of a thread that gives a connection back */

struct fake_thread {
    _Atomic int place;    /* its stack is one frame, named "m<place>" */
    _Atomic int anchor;   /* its frame anchor; two places may share one */
    _Atomic bool in_java; /* it runs Java code, and so must be signalled */
    _Atomic bool crosses; /* in_java flips just after each call of jvm_runs_java */
    _Atomic bool stalls;  /* its signal handler does not return while this is set */
    _Atomic bool stalled; /* the handler sets this while it stalls */
    /* If not 0, the place at which a signal finds it: N for place N in Java code, -N for N in native code. */
    _Atomic int signal_finds;
    _Atomic int moves_on_read;          /* if not 0, the place to which it moves while its activity is read */
    _Atomic int moves_on_lock_read;     /* likewise, just before its lock is read */
    _Atomic int failing_walks;          /* so many more remote walks return JVM_MOVED */
    _Atomic enum jvm_activity activity; /* outside Java code */
    _Atomic int lock;                   /* the index of the lock that it is entering; 0 for none */
    _Atomic int port;                   /* if not 0, its I/O is on the peer "db:<port>" */
    _Atomic bool hides_peer;            /* a lookup of its peer gives JVM_PEER_LATER */
};

/* Its type is "L<index>". */
struct fake_lock {
    _Atomic int owner;        /* 0 for none */
    _Atomic int checks_held;  /* if above 0, the owner lets go at that check, counted from 1 */
    _Atomic bool hidden;      /* the GC keeps us from finding the lock */
    _Atomic bool hides_owner; /* the GC keeps us from finding its owner */
    _Atomic bool is_skipped;  /* with hides_owner: the cause is the budget for searches */
    _Atomic bool is_task;     /* it is a future, and its owner runs the task */
    _Atomic bool is_virtual;  /* its owner is a virtual thread */
};

extern struct fake_lock fake_locks[FAKE_LOCKS];
extern _Atomic int64_t fake_owner_lookup_ns; /* how long jvm_lock_owner takes */
extern _Atomic bool fake_hides_names;        /* virtual threads' names cannot be read */
extern struct jvm_cpu_times fake_cpu_times;  /* of every thread */
extern struct fake_thread fake_threads[FAKE_THREADS];
extern _Atomic uint64_t fake_fingerprint_checks;  /* calls of jvm_fingerprint_unchanged */
extern _Atomic int64_t fake_fingerprint_check_ns; /* how long each of them takes */
extern _Atomic uint64_t fake_frames_named;        /* calls of jvm_describe_frame */
extern _Atomic uint64_t fake_peer_lookups;
extern _Atomic uint64_t fake_anchor_checks; /* calls of jvm_anchor_unchanged */
extern _Atomic uint64_t fake_request_reads; /* calls of jvm_request_of */
extern _Atomic uint64_t fake_label_reads;   /* calls of jvm_request_labels */
extern _Atomic uint64_t fake_kernel_reads;  /* calls of jvm_thread_clock_ns and jvm_cpu_times */

/* If it is set, each read of a thread's stack or request calls it first. */
extern void (*fake_before_read)(void);
void fake_begin_read(void);

void sleep_ns(int64_t ns);

/* Moves the thread to a place, and changes its anchor too. */
void fake_move(int thread, int place);

/* ---- The rest is in fake_events.c. */

/* Starts or renames a thread, or ends it if name is NULL, and tells the listener. Keeps the pointer. Signals
 * for the thread go to the calling thread. */
void fake_name(int thread, const char *name);

/* jvm_virtual_select finds the threads from 1 to this, as virtual threads without a carrier. */
extern int fake_virtual_threads;
extern _Atomic uint64_t fake_selections; /* finished calls of jvm_virtual_select */

/* The next jvm_virtual_select takes so long, as in a GC pause. It clears this when it begins. */
extern _Atomic int64_t fake_pause_ns;

/* The next call of jvm_attach_agent_thread, or of jvm_virtual_begin, fails and clears its flag. */
extern _Atomic bool fake_refuses_attach, fake_refuses_begin;
