/* The threads whose names match any of several filters, as a stream of changes. Any thread may call these;
 * none is signal-safe. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "filter/pool_counts.h"

struct thread_set;

enum { MAX_FILTERS = 16 };

/* A bit for each filter, by its slot. */
typedef uint16_t filter_bits;

struct match_state {
    filter_bits matches;
    filter_bits has_left;     /* it matched once, and a rename took it out */
    filter_bits has_returned; /* after that, at least once */
};

/* From time_ns on, a thread has this name and standing. */
struct thread_change {
    struct thread_change *next;
    int64_t time_ns; /* monotonic */
    uintptr_t id;
    pid_t tid;
    char *name; /* NULL if it matches no filter, or keeps its name */
    char *pool;
    struct match_state match_state; /* with neither matches nor has_left, this is the last change */
    bool keeps_name;                /* only the filters have changed */
    bool was_known;                 /* under an earlier name */
};

/* group is the regex of that option, or NULL. NULL, with err set, if it does not compile. */
struct thread_set *thread_set_new(const char *group, struct error *err);
void thread_set_free(struct thread_set *set); /* accepts NULL */

/* The regexes of the options of those names, or NULL. Returns the slot; -1, with err set, on failure. One
 * thread at a time may call these two. */
int thread_set_add_filter(struct thread_set *set, const char *filter, const char *skip, struct error *err);
void thread_set_remove_filter(struct thread_set *set, int slot);

/* id is never 0. Calls for one thread must not overlap. */
void thread_set_name(struct thread_set *set, uintptr_t id, pid_t tid, const char *name);
void thread_set_end(struct thread_set *set, uintptr_t id);

/* Hands over, oldest first, all changes up to the time that it puts in now_ns. */
struct thread_change *thread_set_take(struct thread_set *set, int64_t *now_ns);
void thread_change_free(struct thread_change *change); /* that one alone; accepts NULL */

/* A thread's name as of now, for the caller to free, and what it matches. NULL if the thread is not known
 * or memory is short. Like thread_set_take, it never waits for a regex. */
char *thread_set_name_of(struct thread_set *set, uintptr_t id, filter_bits *matches);

/* What a thread of that name would match. */
filter_bits thread_set_match(struct thread_set *set, const char *name);

/* As pool_namer_name. */
char *thread_set_pool_of(const struct thread_set *set, const char *name);

/* Threads that are counted but are no members, since they are too many. */
struct virtual_thread_counts {
    size_t matching[MAX_FILTERS];
    size_t total;
    struct pool_counts *pools; /* may be NULL */
};

/* Replaces those of the call before, and takes over others->pools. */
void thread_set_count_virtual(struct thread_set *set, const struct virtual_thread_counts *others);

struct thread_counts {
    size_t matching;
    size_t total;
    bool ever_matched;
    uint64_t undecided; /* names left out because a regex ran into its limit */
};

struct thread_counts thread_set_counts(struct thread_set *set, int slot);

/* Whether some filter has never matched. */
bool thread_set_has_unmatched(struct thread_set *set);

/* Prints the largest pools among all threads, matching or not, each as "\n  COUNT POOL". */
void thread_set_print_pools(struct thread_set *set, FILE *out);
