/* One deadlock: its threads, with their names and places. Only for deadlocks.c. */
#pragma once

#include "agent/hang/names.h"
#include "agent/hang/wait_graph.h"

/* Names are ids in struct label_texts. */
struct deadlock_member {
    struct jvm_thread thread;
    struct jvm_lock lock;
    int64_t clock_ns;  /* when the deadlock was last proven */
    bool cannot_leave; /* no interrupt or cancellation can end its wait */
    struct thread_name name;
    uint32_t lock_type;
    uint32_t owner;
    uint32_t stack;
    enum thread_state state;
    enum hang_wait wait;
};

struct deadlock {
    uint32_t number;
    uint64_t signature; /* of the set of its threads */
    uint64_t first_tick;
    bool has_exact_start; /* first_tick is from the sample of a member */
    int64_t first_seen_ns;
    int64_t last_seen_ns;
    uint64_t last_seen_tick;
    uint64_t last_seen_look;
    uint32_t sightings;
    uint32_t misses; /* looks in a row that showed no such deadlock */
    bool is_confirmed;
    filter_bits virtual_waiters; /* the filters of the virtual threads that were seen in or behind it */
    uint32_t count;
    struct deadlock_member members[];
};

/* These two take the threads that wait_graph_find_deadlock has just found. */
uint64_t deadlock_signature(const struct wait_graph *graph);

/* Sets only the signature and the members. The caller frees it. NULL if a name cannot be read now, or if
 * memory is short. */
struct deadlock *deadlock_new(const struct hang_namer *namer, const struct wait_graph *graph);

/* NULL if the thread is no member. */
struct deadlock_member *deadlock_member_of(struct deadlock *deadlock, const struct jvm_thread *thread);

/* Fills rows, which must hold MAX_HANG_ROWS, and returns how many there are. They are valid until a text is
 * interned. */
uint32_t deadlock_rows(const struct hang_namer *namer, const struct deadlock *deadlock, filter_bits filter,
                       struct hang_row *rows);

bool deadlock_has_member_in(const struct hang_namer *namer, const struct deadlock *deadlock,
                            filter_bits filter);

void deadlock_remap(struct deadlock *deadlock, struct compaction *compaction);
