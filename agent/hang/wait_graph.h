/* The wait-for graph of one look: threads, what each waits for, and who owns that. It is read from the JVM
 * as far as it is followed, without a signal, and each thread and lock is read once. The threads keep running
 * meanwhile, so the graph may mix different moments; wait_graph_find_deadlock checks for that. */
#pragma once

#include "agent/sample/stack_table.h"
#include "agent/sample/thread_snapshot.h"
#include "agent/sample/wait_frames.h"
#include "profile/wait/hangs.h"

enum { MAX_DEADLOCK_THREADS = 1024 };

/* Ids are rows of the graph's tables, or NO_ID. */
struct graph_thread {
    uint64_t key; /* see thread_key */
    struct jvm_thread thread;
    int64_t clock_ns; /* as jvm_thread_clock_ns, before all else was read */
    struct thread_snapshot snapshot;
    struct wait_frames frames;
    uintptr_t executor; /* of which it is a worker; 0 unless that executor's workers were searched for */
    uint32_t lock;      /* what it waits for */
    uint32_t
        deadlock;    /* the number of the deadlock that it is in or behind, or 0. The graph's user sets it */
    uint32_t search; /* the latest that reached it */
    bool is_read;
};

struct graph_lock {
    uint64_t key; /* its address */
    struct jvm_lock lock;
    enum jvm_lookup_result result; /* of jvm_lock_owner */
    uint32_t owner;                /* with JVM_QUEUED, some worker */
    /* For a connection pool; set by stuck_check.c. */
    struct pool_holders {
        bool is_read;
        bool are_known;
        bool is_cycle; /* each waits for another connection of the pool */
        uint64_t evidence;
    } holders;
};

struct wait_graph {
    struct stack_table *stacks;
    struct jvm_stack stack; /* with fingerprint, the buffers for a walk */
    struct jvm_fingerprint fingerprint;
    struct intern_table threads; /* struct graph_thread */
    struct intern_table locks;   /* struct graph_lock */
    int64_t deadline_ns;
    uint32_t searches;
    uint32_t failures; /* reads that a collection, the deadline or a lack of memory has prevented */
    /* The result of wait_graph_find_deadlock: */
    uint32_t members[MAX_DEADLOCK_THREADS];
    uint32_t member_count;
};

void wait_graph_init(struct wait_graph *graph, struct stack_table *stacks);
void wait_graph_clear(struct wait_graph *graph);

/* Forgets all threads and locks. No owner is looked up after the deadline. */
void wait_graph_reset(struct wait_graph *graph, int64_t deadline_ns);

/* Stays the same when a virtual thread changes its carrier. */
uint64_t thread_key(const struct jvm_thread *thread);

/* These two are valid until the graph grows. */
static inline struct graph_thread *graph_thread_at(const struct wait_graph *graph, uint32_t id)
{
    return table_row(&graph->threads, id);
}

static inline struct graph_lock *graph_lock_at(const struct wait_graph *graph, uint32_t id)
{
    return table_row(&graph->locks, id);
}

/* Adds a thread, without reading it yet. NO_ID on failure. */
uint32_t wait_graph_add_thread(struct wait_graph *graph, const struct jvm_thread *thread);

/* Adds a lock and its owner. NO_ID on failure. */
uint32_t wait_graph_add_lock(struct wait_graph *graph, const struct jvm_lock *lock);

/* Adds what the thread waits for, but not the thread. NO_ID on failure, or if there is nothing. */
uint32_t wait_graph_add_awaited(struct wait_graph *graph, const struct jvm_thread *thread,
                                enum contention contention);

/* Walks the thread and adds what it waits for, unless that has been done. */
struct graph_thread wait_graph_read_thread(struct wait_graph *graph, uint32_t id);

/* The lock's owner, or NO_ID. For a queued task, it is a worker that could take the task. */
uint32_t wait_graph_find_owner(struct wait_graph *graph, uint32_t lock);

enum hang_wait graph_lock_wait(const struct graph_lock *row);

enum deadlock_search {
    DEADLOCK_NONE,  /* or none that can be proven now */
    DEADLOCK_KNOWN, /* members[0] is a thread whose member `deadlock` is set */
    DEADLOCK_FOUND, /* members are the threads of the cycle, in the order of their waits */
};

/* Finds the deadlock that the thread is in or behind. That is a set of threads that all wait without a
 * timeout, and only for each other. */
enum deadlock_search wait_graph_find_deadlock(struct wait_graph *graph, uint32_t thread);
