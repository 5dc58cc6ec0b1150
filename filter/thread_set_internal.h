/* The state of a thread_set, shared by thread_set.c and thread_counts.c. */
#pragma once

#include <pthread.h>

#include "base/memory/uthash_config.h"
#include "filter/name_filter.h"
#include "filter/pool_namer.h"
#include "filter/thread_set.h"

struct set_member {
    uintptr_t id;
    pid_t tid;
    struct match_state match_state;
    char *name;
    struct thread_change
        *last_change; /* allocated when the thread first matches, so that its end cannot fail */
    UT_hash_handle hh;
};

/* The locks are taken in this order. */
struct thread_set {
    struct pool_namer *namer;

    /* Held while the regexes run on a new name, so the sampler must never take it. */
    pthread_mutex_t members_lock;
    struct set_member *members;               /* every thread, matching or not */
    struct thread_counts counts[MAX_FILTERS]; /* of the members only; total is unused */
    struct virtual_thread_counts virtual_counts;

    pthread_rwlock_t filters_lock; /* to read filters, hold either this or members_lock */
    struct name_filter *filters[MAX_FILTERS];

    pthread_mutex_t queue_lock; /* also held to change members, or a member's name or match_state */
    struct thread_change *queue;
    struct thread_change **queue_end;
};

/* The ids of all members at this moment, ended by 0, for the caller to free. NULL if memory is short. */
uintptr_t *thread_set_list_ids(struct thread_set *set);
