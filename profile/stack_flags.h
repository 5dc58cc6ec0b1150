/* What the frames of a stack say about the thread in it. One thread at a time may use it. */
#pragma once

#include "profile/profile.h"

/* A stack has the traits of all its frames. */
enum stack_flag {
    STACK_FLAG_IDLE = 1, /* a worker loop waits for work */
    STACK_FLAG_WAIT = 2, /* a park or wait */
    STACK_FLAG_SLEEP = 4,
    STACK_FLAG_ACQUIRE = 8,    /* of a synchronizer of java.util.concurrent, */
    STACK_FLAG_OWNERLESS = 16, /* which is of a kind that nobody owns */
    STACK_FLAG_POLL = 32,      /* a virtual thread's park for a socket */
    STACK_FLAG_UNMOUNT = 64,   /* a call in which the JVM may move a virtual thread's frames to the heap */
    STACK_FLAG_UNSEEN = 128,   /* the frames are missing */
};

struct stack_flags;

/* The user's addition to the rules. */
struct idle_test {
    void *context;
    bool (*means_idle)(void *context, const char *function); /* may be NULL */
};

/* profile must outlive it, and may grow meanwhile. NULL if memory is short. */
struct stack_flags *stack_flags_new(const struct profile *profile, const struct idle_test *test);
struct stack_flags *stack_flags_new_for_tree(const struct call_tree *tree, const struct idle_test *test);
void stack_flags_free(struct stack_flags *traits); /* accepts NULL */

/* For when the profile has been replaced. */
void stack_flags_forget_stacks(struct stack_flags *traits);

/* Judges each frame once, and then takes constant time. 0, after oom_note, if memory is short. */
unsigned stack_flags_of(struct stack_flags *traits, uint32_t stack);
