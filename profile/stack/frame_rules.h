/* The table of the frames that tell what a thread is doing, such as waiting for work. */
#pragma once

#include <stdbool.h>

/* A stack has the flags of all its frames. */
enum stack_flag {
    STACK_FLAG_IDLE = 1, /* a worker loop waits for work */
    STACK_FLAG_WAIT = 2, /* a park or wait */
    STACK_FLAG_SLEEP = 4,
    STACK_FLAG_ACQUIRE = 8,    /* the thread acquires a synchronizer of java.util.concurrent */
    STACK_FLAG_OWNERLESS = 16, /* that synchronizer has no owner, like a Semaphore */
    STACK_FLAG_POLL = 32,      /* a virtual thread parks for a socket */
    STACK_FLAG_UNMOUNT = 64,   /* a call in which the JVM may move a virtual thread's frames to the heap */
    STACK_FLAG_UNSEEN = 128,   /* the frames are missing */
    STACK_FLAG_ALWAYS_IDLE = 1 << 8, /* even while it runs; the user's rules give this too */
    STACK_FLAG_RESULT = 1 << 12,     /* the thread waits for a future, or joins a thread */
    STACK_FLAG_CONNECTION = 1 << 13, /* the thread waits for a connection pool whose holders can be found */
    STACK_FLAG_AFTER_REQUEST = 1 << 16, /* the thread has given its connection back to the server */

    /* These do not come from the table. */
    STACK_FLAG_INFERRED_IDLE = 1 << 9,    /* see profile/idle/infer.h */
    STACK_FLAG_IDLE_IF_INBOUND = 1 << 10, /* likewise: a read that is idle if a client is at the other end */
    STACK_FLAG_IDLE_IN_FIRST_TASK = 1 << 14, /* likewise: idle if the executor's tasks never finish */
    STACK_FLAG_ENDLESS_TASK = 1 << 15,       /* see waits_in_endless_task */
    STACK_FLAG_UNDECIDED = 1 << 11,          /* a wait that may be idle; see stack_flags_decide */
};

/* In function and callee, a star matches any text. */
struct frame_rule {
    enum stack_flag flag;
    const char *function;
    /* If not NULL, the rule applies only while function directly calls this. "" means that function is the
     * leaf. For example, TimerThread.mainLoop is idle while it calls Object.wait, but not while it runs a
     * task. */
    const char *callee;
};

extern const struct frame_rule frame_rules[]; /* ends with a rule whose function is NULL */

/* Whether a pattern, in which a star matches any text, matches the whole name. */
bool frame_pattern_matches(const char *pattern, const char *function);
