/* What the frames of a stack say about the thread in it. One thread at a time may use it. */
#pragma once

#include "profile/profile.h"

/* A stack has the traits of all its frames. */
enum trait {
    TRAIT_IDLE = 1, /* a worker loop waits for work */
    TRAIT_WAIT = 2, /* a park or wait */
    TRAIT_SLEEP = 4,
    TRAIT_ACQUIRE = 8,    /* of a synchronizer of java.util.concurrent, */
    TRAIT_OWNERLESS = 16, /* which is of a kind that nobody owns */
    TRAIT_POLL = 32,      /* a virtual thread's park for a socket */
    TRAIT_UNMOUNT = 64,   /* a call in which the JVM may move a virtual thread's frames to the heap */
    TRAIT_UNSEEN = 128,   /* the frames are missing */
};

struct traits;

/* The user's addition to the rules. */
struct idle_test {
    void *context;
    bool (*means_idle)(void *context, const char *function); /* may be NULL */
};

/* profile must outlive it, and may grow meanwhile. NULL if memory is short. */
struct traits *traits_new(const struct profile *profile, const struct idle_test *test);
void traits_free(struct traits *traits); /* accepts NULL */

/* For when the profile has been replaced. */
void traits_forget_stacks(struct traits *traits);

/* Judges each frame once, and then takes constant time. 0 if memory is short. */
unsigned traits_of(struct traits *traits, uint32_t stack);

/* Whether traits_of has ever given 0 for want of memory. */
bool traits_starved(const struct traits *traits);
