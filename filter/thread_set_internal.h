/* What thread_set.c, which follows the members, shares with thread_counts.c. */
#pragma once

#include <pthread.h>

#include "base/memory/uthash_config.h"
#include "filter/name_filter.h"
#include "filter/pool_namer.h"
#include "filter/thread_set.h"

struct member {
    uintptr_t id;
    pid_t tid;
    struct match_state match_state;
    char *name;
    struct thread_change *ending; /* once it has matched; made beforehand, so that ending cannot fail */
    UT_hash_handle hh;
};

/* The locks are taken in this order. */
struct thread_set {
    struct pool_namer *namer;

    pthread_mutex_t members_lock; /* held while a regex runs on one new name, so the sampler never takes it */
    struct member *members;       /* every thread, matching or not */
    struct thread_counts counts[MAX_FILTERS]; /* of the members; without the total */
    struct virtual_thread_counts others;

    pthread_rwlock_t filters_lock; /* either this or members_lock is enough to read them */
    struct name_filter *filters[MAX_FILTERS];

    pthread_mutex_t queue_lock; /* also held to change the map, or a member's name and standing */
    struct thread_change *queue;
    struct thread_change **queue_end;
};

/* The ids of all members as of now, ended by 0, for the caller to free. NULL if memory is short. */
uintptr_t *thread_set_list_ids(struct thread_set *set);
