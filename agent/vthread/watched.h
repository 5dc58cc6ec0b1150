/* Watches some of the busy virtual threads that wait, so that agent/hang/ can tell whether they are stuck. A
 * thread is dropped as soon as it may have run, so those that wait long remain. Only the thread that samples
 * virtual threads adds and drops them. The sampler lock protects it. */
#pragma once

#include "agent/sample/compaction.h"
#include "agent/sample/thread_progress.h"
#include "agent/sample/thread_snapshot.h"
#include "agent/sample/wait_frames.h"
#include "filter/thread_set.h"
#include "jvmti/jvm.h"

enum { MAX_WATCHED_THREADS = 256 };

struct watched_thread {
    int64_t serial;
    struct thread_snapshot snapshot;
    uint32_t name; /* with pool, ids in struct label_texts */
    uint32_t pool;
    filter_bits matches;
    bool has_others; /* more threads than are watched may be in the same wait */
    bool has_lock;
    bool is_checked; /* so that has_lock is known */
    struct wait_frames frames;
    uint64_t first_tick;
    struct jvm_lock lock;
    struct jvm_virtual_watch *watch;
    struct thread_progress progress; /* owned by agent/hang/ */
};

/* It starts zeroed. */
struct watched_threads {
    size_t count;
    struct watched_thread all[MAX_WATCHED_THREADS];
    bool has_left_queue[WAIT_QUEUES]; /* a thread that waited there was dropped; agent/hang/ resets it */
    int64_t checked_ns;               /* when the latest finished check began */
};

/* Whether a thread that a sample has just found should be added. */
bool watched_threads_want(struct watched_threads *watched, int64_t serial, uint32_t pool,
                          struct thread_snapshot snapshot, bool is_rarely_picked);

/* Call it only right after watched_threads_want has returned true. Takes thread->watch. */
void watched_threads_add(struct watched_threads *watched, const struct watched_thread *thread);

/* NULL if that thread is not watched. Accepts NULL. */
const struct watched_thread *watched_threads_find(const struct watched_threads *watched, int64_t serial);

void watched_threads_remap(struct watched_threads *watched, struct compaction *compaction);

/* ---- These two call into the JVM, so do not hold the sampler lock. */

/* Drops the threads that may have run, if a check is due. */
void watched_threads_check(struct watched_threads *watched);
void watched_threads_clear(struct watched_threads *watched);
