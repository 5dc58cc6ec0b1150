/* What the files of this folder share, to find the owners of all that is not an exclusive lock. */
#pragma once

#include "jvmti/jvm.h"
#include "jvmti/locks/census.h"
#include "jvmti/locks/scopes.h"

#define JUC "java/util/concurrent/"
#define FUTURE_TASK JUC "FutureTask"
#define FORK_JOIN_TASK JUC "ForkJoinTask"
#define COMPLETABLE_FUTURE JUC "CompletableFuture"
#define SIGNALLER COMPLETABLE_FUTURE "$Signaller" /* the parkBlocker of a CompletableFuture's waiter */
#define LATCH JUC "CountDownLatch$Sync"           /* that of a thread that joins a virtual thread */

/* ---- running_tasks.c */

/* The ForkJoinTask that a blocked platform thread joins, or 0. */
uintptr_t joined_task_in_frames(uintptr_t id);

/* Adds the claim for each waiter of a CompletableFuture, and of the futures that depend on it. */
void claim_waiters_of(struct census *census, uintptr_t future, struct claim claim);

extern const struct census_kind running_tasks;

/* ---- queued_tasks.c */

extern const struct census_kind queued_tasks;

/* 0 for a ForkJoinPool. */
uint32_t executor_worker_count(uintptr_t executor);

/* ---- connections.c */

extern const struct census_kind held_connections;

/* ---- readers.c */

/* The read holds of a ReentrantReadWriteLock's synchronizer. 0 for any other object. */
uint32_t read_hold_count(uintptr_t synchronizer);

/* Finds the readers but the first, whom the synchronizer names itself. */
extern const struct census_kind later_readers;

/* ---- joined_threads.c */

extern const struct census_kind joined_virtual_threads;

/* ---- awaited_lock.c */

/* Whether a reference that was read for this lock can be used. If ZGC must heal it first, asks for that. */
enum jvm_lookup_result check_reference(uintptr_t object, const struct jvm_lock *lock);

/* Sets what jvm_unreadable_waits returns. The text must be a literal. */
void note_unreadable_waits(const char *text);
