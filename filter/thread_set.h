/* Tracks the names of all platform threads and matches them against several filters, one for each recording.
 * The sampler does not read the set itself: at each tick it takes a queue of the changes since the last tick.
 *
 * Any thread may call these functions; none is signal-safe. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "filter/pool_counts.h"

struct thread_set;

enum { MAX_FILTERS = 16 };

/* Bit N stands for the filter in slot N. */
typedef uint16_t filter_bits;

/* How one thread relates to each filter. */
struct match_state {
    filter_bits matches;      /* its current name matches */
    filter_bits has_left;     /* it matched earlier, but its current name does not */
    filter_bits has_returned; /* it has left and then matched again, at least once */
};

/* From time_ns on, a thread has this name and match state. */
struct thread_change {
    struct thread_change *next;
    int64_t time_ns; /* monotonic */
    uintptr_t id;
    pid_t tid;
    char *name; /* NULL if the thread matches no filter, or with keeps_name */
    char *pool;
    struct match_state match_state; /* with neither matches nor has_left, this is the thread's last change */
    bool keeps_name;                /* only the filters have changed */
    bool was_known;                 /* the set knew the thread before this change */
};

/* group is the regex of the option group=, or NULL. Returns NULL, with err set, if it does not compile. */
struct thread_set *thread_set_new(const char *group, struct error *err);
void thread_set_free(struct thread_set *set); /* accepts NULL */

/* Adds a filter and applies it to all threads. filter and skip are the regexes of those options, or NULL.
 * Returns the filter's slot, or -1 with err set. Only one thread at a time may add or remove filters. */
int thread_set_add_filter(struct thread_set *set, const char *filter, const char *skip, struct error *err);
void thread_set_remove_filter(struct thread_set *set, int slot);

/* Report a thread's start or rename, and its end. id is never 0. Calls for the same thread must not overlap.
 */
void thread_set_name(struct thread_set *set, uintptr_t id, pid_t tid, const char *name);
void thread_set_end(struct thread_set *set, uintptr_t id);

/* Returns the queued changes, oldest first, for the caller to free. Sets *now_ns to the time up to which the
 * list is complete. Never waits for a regex. */
struct thread_change *thread_set_take(struct thread_set *set, int64_t *now_ns);
void thread_change_free(struct thread_change *change); /* frees one change, not the list; accepts NULL */

/* Returns a thread's current name, for the caller to free, and sets *matches. NULL if the thread is not known
 * or memory is short. A new thread can have the id of one that has ended, so tid must match too, unless it is
 * 0. Never waits for a regex. */
char *thread_set_name_of(struct thread_set *set, uintptr_t id, pid_t tid, filter_bits *matches);

/* The filters that a thread of that name would match. */
filter_bits thread_set_match(struct thread_set *set, const char *name);

/* As pool_namer_name. */
char *thread_set_pool_of(const struct thread_set *set, const char *name);

/* Virtual threads are too many to be members of the set, so their sampler supplies estimates of their
 * numbers. */
struct virtual_thread_counts {
    size_t matching[MAX_FILTERS];
    size_t total;
    struct pool_counts *pools; /* may be NULL */
};

/* Replaces the earlier estimates. Takes ownership of counts->pools. */
void thread_set_count_virtual(struct thread_set *set, const struct virtual_thread_counts *counts);

struct thread_counts {
    size_t matching;
    size_t total;
    size_t platform; /* the part of total that is not virtual */
    bool ever_matched;
    uint64_t undecided; /* names left out because a regex ran into its limit */
};

struct thread_counts thread_set_counts(struct thread_set *set, int slot);

/* Whether some filter has never matched. */
bool thread_set_has_unmatched(struct thread_set *set);

/* Prints the largest pools among all threads, matching or not, each as "\n  COUNT POOL". */
void thread_set_print_pools(struct thread_set *set, FILE *out);
