/* Finds the lock that a thread waits for, and the lock's owner. Part of jvmti/jvm.h. All functions here only
 * read. Hold the sampler lock for jvm_lock_awaited and jvm_lock_owner, which share tables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jvmti/jvm/threads.h"

/* What a thread waits for, and who counts as its owner. */
enum jvm_lock_kind {
    JVM_LOCK_EXCLUSIVE,   /* a monitor or a synchronizer: the thread that holds it */
    JVM_LOCK_TASK,        /* a future: the thread that runs its task */
    JVM_LOCK_THREAD,      /* Thread.join: the thread that is joined */
    JVM_LOCK_CONNECTIONS, /* a connection pool: the holder of one connection, chosen at random each time */
    JVM_LOCK_READERS,     /* a read-write lock that has readers: one of them, chosen likewise */
};

/* What jvm_lock_owner found out besides the owner. All zero for JVM_LOCK_EXCLUSIVE. */
struct jvm_ownership {
    bool is_inferred; /* the JVM records no owner, so it was found by what its stack refers to */
    /* The connections in use, or the read holds, of which the owner has the chosen one. So a pool of threads
     * that is the owner in 75% of the lookups holds 3 of 4. Also set with JVM_NONE, if the chosen one's
     * holder was not found. With JVM_QUEUED, the executor's workers, or 0 for a ForkJoinPool. Otherwise 0. */
    uint32_t total;
    bool may_end_anyway; /* a timeout or another task may complete the awaited CompletableFuture */
    bool is_skipped;     /* with JVM_GC_ACTIVE: the cause is not the collector, but the budget for searches */
    /* This lookup might have been skipped, and was not by chance. So its result can stand for those that
     * were. The others find owners that are known already, which tend to be slow ones. */
    bool is_searched;
    uintptr_t executor; /* with JVM_QUEUED: as from jvm_executor_address */
    /* Opaque, for jvm_lock_is_held_by: the owner is still the owner while these fields keep their values. */
    uintptr_t thread;
    struct jvm_witness {
        uintptr_t address;
        uint64_t mask, value;
    } witnesses[2];
};

/* A sampler's pass. Its lookups share the searches of all threads, which have a budget of their own. */
struct jvm_search_pass {
    uint64_t serial;   /* a random number */
    int64_t search_ns; /* rises by the CPU time that has been charged to that budget */
};

/* Anything that a thread waits for and that can have an owner. Keep it for about one sampling pass only,
 * since a GC moves objects. */
struct jvm_lock {
    uintptr_t address; /* the same for all threads that wait for this lock */
    uint32_t gc_count; /* the JVM's count of collections when that address was read */
    bool is_monitor;
    /* The JVM reuses a monitor for other objects. This is its reference to its object at that time, or 0. */
    uintptr_t object_word;
    enum jvm_lock_kind kind; /* jvm_lock_owner may change JVM_LOCK_EXCLUSIVE to JVM_LOCK_READERS */
    struct jvm_ownership ownership;
    struct jvm_search_pass *pass; /* for jvm_lock_owner. If it is NULL, no budget skips the search. */
};

enum jvm_lookup_result {
    JVM_FOUND,
    JVM_NONE,
    JVM_GC_ACTIVE,  /* the collector is moving objects; try again later */
    JVM_OWNER_DEAD, /* the lock's owner has ended without releasing it */
    JVM_QUEUED,     /* the awaited task is still in an executor's queue */
};

/* Whether this JVM's locks can be read. Call the other functions only once this is true. */
bool jvm_can_read_locks(void);

/* What a thread's state and frames say that it waits for. */
enum jvm_wait {
    JVM_WAIT_SYNCHRONIZER,
    JVM_WAIT_MONITOR,
    JVM_WAIT_RESULT, /* a future, or the end of a thread */
    JVM_WAIT_CONNECTION,
};

/* Finds the object of that wait. Quick. */
enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, enum jvm_wait wait,
                                        struct jvm_lock *lock);

/* Finds the lock's owner, and sets lock->ownership. May search all threads, for a few milliseconds. With
 * JVM_QUEUED, *owner is some worker of the executor: it tells the pool, but its stack has nothing to do with
 * the task. */
enum jvm_lookup_result jvm_lock_owner(struct jvm_lock *lock, struct jvm_thread *owner);

/* The ThreadPoolExecutor of which the thread is a worker, or 0. Valid until the next GC. */
uintptr_t jvm_executor_address(const struct jvm_thread *thread);

/* Signal-safe, so that the owner's handler can check that it still holds the lock. Call it after each walk of
 * an owner, which may have gone on to another task. Unless the kind is JVM_LOCK_EXCLUSIVE, it is true only
 * for the thread that jvm_lock_owner has found with this very struct, or one that it was copied from. */
bool jvm_lock_is_held_by(const struct jvm_lock *lock, const struct jvm_thread *thread);

/* The class of the lock's object, as "com.example.Inventory", or "com.example.Inventory.class" for the
 * monitor of a class. The caller frees it. NULL if it cannot be read now. */
char *jvm_lock_type(const struct jvm_lock *lock);

/* A note for the user if some kind of wait has had no owner because a class was not as expected, or NULL. Any
 * thread may ask. */
const char *jvm_unreadable_waits(void);
