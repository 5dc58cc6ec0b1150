/* The deadlocks and stuck threads of a profile. A profile keeps a bounded number of these hangs, within its
 * memory limit: deadlocks before stuck threads, and longer ones before shorter ones. */
#pragma once

#include "profile/labels.h"

struct profile;

enum { MAX_HANGS = 64, MAX_HANG_ROWS = 12 };

/* Files store the numbers of these two enums, so they never change. */
enum hang_kind { HANG_STUCK, HANG_DEADLOCK, HANG_KINDS };

/* What a thread waits for, and so what its owner is. */
enum hang_wait {
    HANG_WAIT_OTHER,  /* there is no owner */
    HANG_WAIT_LOCK,   /* the thread that holds the lock */
    HANG_WAIT_TASK,   /* the thread that runs the task */
    HANG_WAIT_THREAD, /* the thread that is joined */
    HANG_WAIT_QUEUE,  /* the pool in whose queue the task is */
    /* These two have no owner. */
    HANG_WAIT_CONNECTION,
    HANG_WAIT_CONNECTION_CYCLE, /* each of the pool's connections is held by a thread that waits for another
                                 */
    HANG_WAITS,
};

/* A thread, or several of one pool that wait in the same way. */
struct hang_row {
    const char *thread; /* the name of one of them */
    const char *pool;
    const char *lock;  /* the class of what is awaited; may be NULL */
    const char *owner; /* may be NULL */
    const char *peer;  /* may be NULL */
    uint32_t threads;
    uint32_t stack;
    enum thread_state state;
    enum hang_wait wait;
    bool is_outside; /* of the filter */
    bool owner_is_inferred;
};

struct hang {
    uint64_t id; /* the same in all profiles that have a part of this hang */
    enum hang_kind kind;
    int64_t first_tick; /* below 0 if it began before the profile */
    int64_t end_tick;
    bool may_be_older;    /* first_tick is only the first sight of it */
    bool is_open;         /* it was not seen to end at end_tick */
    bool may_have_more;   /* threads, which were not watched */
    bool was_idle;        /* a stuck thread was seen to wait for work before */
    bool in_endless_task; /* as for STACK_FLAG_ENDLESS_TASK */
    uint32_t threads;     /* may be more than the rows have */
    uint32_t held_up;     /* further threads that wait for a deadlock's threads */
    uint32_t row_count;   /* from 1 to MAX_HANG_ROWS */
    const struct hang_row *rows;
};

/* Copies the hang, whose stacks must be the profile's. If the profile has a hang with the same id, that one
 * is extended instead. */
void profile_add_hang(struct profile *profile, const struct hang *hang);

/* Iterates over the hangs that overlap the profile's window, with ticks from the window's start. *cursor
 * starts at 0. The rows are valid until a hang is added. */
bool profile_next_hang(const struct profile *profile, size_t *cursor, struct hang *hang);

/* Cuts the hang off at end_tick, and counts its ticks from first_tick. False if it is not in that range. */
bool hang_clip(struct hang *hang, int64_t first_tick, int64_t end_tick);

static inline int64_t hang_ticks(const struct hang *hang)
{
    return hang->end_tick - hang->first_tick;
}

/* Whether a is kept, and listed, before b. */
bool hang_outranks(const struct hang *a, const struct hang *b);

/* ---- The rest is for the files of this folder. */

struct hang_list {
    struct stored_hang *first;
    size_t count;
    size_t bytes;
};

void hang_list_clear(struct hang_list *list);

/* *copy must be empty. False if memory is short. Either way, it must be cleared. */
bool hang_list_copy(struct hang_list *copy, const struct hang_list *list);

/* Calls visit for the stack of each row, which it may change. */
void hang_list_visit_stacks(struct hang_list *list, void (*visit)(void *context, uint32_t *stack),
                            void *context);
