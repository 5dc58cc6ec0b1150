/* Identifies threads, and reports their starts, renames and ends. Part of jvmti/jvm.h, which defines the
 * terms used here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

/* A reference to a virtual thread. */
struct jvm_virtual {
    int64_t serial;    /* Thread.threadId(), or 0 if there is no virtual thread */
    uintptr_t object;  /* the address of its Thread object, which the next GC may move */
    uint32_t gc_count; /* the JVM's count of collections when that address was read */
};

/* A platform thread, a virtual thread, or a native thread that the JVM does not know. For a virtual thread,
 * id and tid are those of its carrier, or 0 while it is unmounted. */
struct jvm_thread {
    uintptr_t id; /* unique among live threads, and reused after a thread ends */
    pid_t tid;    /* the kernel's id */
    struct jvm_virtual virtual;
    /* For a platform thread: it carried a virtual thread at the latest jvm_walk_remote. For a virtual thread:
     * it is mounted. */
    bool carried;

    /* The rest is what jvm_walk_remote and jvm_activity remember between samples of a thread in native code.
     */
    uint64_t sleeps;          /* the kernel's count of its voluntary context switches */
    uint64_t blocked_signals; /* bit 0 is signal 1 */
    int64_t cpu_ns;
    uint16_t leaf; /* a hash of its native method */
    bool ran;      /* it was runnable when last checked */
};

/* A Java thread's id is the address of its JavaThread, and so is even. Native threads get odd ids. */
static inline bool jvm_is_java_thread(uintptr_t id)
{
    return id % 2 == 0;
}

static inline bool jvm_same_thread(const struct jvm_thread *a, const struct jvm_thread *b)
{
    return a->virtual.serial == b->virtual.serial && a->id == b->id && a->tid == b->tid;
}

/* The callbacks run one at a time, often on the application's threads. They must be quick, and must not call
 * into the JVM. */
struct jvm_listener {
    /* The thread has started or has been renamed. The same name may be reported more than once. */
    void (*named)(const struct jvm_thread *thread, const char *name);
    void (*ended)(const struct jvm_thread *thread);
};

/* Reports every platform thread before it returns, and from then on each start, rename and end. With native,
 * it fails unless native frames can be walked, and native threads are reported too, by jvm_poll. A second
 * call replaces the listener and reports all threads again. Call jvm_unsubscribe even if it fails. A control
 * function; calls into the JVM. */
bool jvm_subscribe(const struct jvm_listener *listener, bool native, struct error *err);

/* Stops the reports and frees their state. The listener is not called after it returns. A control function;
 * calls into the JVM. */
void jvm_unsubscribe(void);

/* Stops the reports without calling into the JVM, for use at exit. Leaves the freeing to jvm_unsubscribe. A
 * control function. */
void jvm_stop_listening(void);

/* Prints the name of each platform and virtual thread, each ended by a NUL. Calls into the JVM, but any
 * attached thread may call it, even without jvm_connect. It leaves nothing behind that slows the JVM. */
bool jvm_print_thread_names(void *java_vm, FILE *out, struct error *err);

/* Whether the thread has ended, although the listener has not been told yet. Only reads. */
bool jvm_has_ended(const struct jvm_thread *thread);

/* ---- These two ask the kernel, which takes about 10 us. */

/* Whether the thread is on a CPU or waiting for one. */
bool jvm_is_runnable(const struct jvm_thread *thread);

/* Totals since the thread started. */
struct jvm_cpu_times {
    int64_t ran_ns;
    int64_t queued_ns; /* ready to run, but waiting for a CPU */
};

/* False if the kernel does not provide them. */
bool jvm_cpu_times(pid_t tid, struct jvm_cpu_times *times);
