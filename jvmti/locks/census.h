/* Finds the owners that nothing points to, by asking of each platform thread what it holds. One census serves
 * all waiters. Its results are kept, and each is checked again before it is used. Hold the sampler lock. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"

/* Says that a thread is an owner of a lock. */
struct claim {
    uintptr_t lock;   /* a jvm_lock's address */
    uintptr_t object; /* what the thread holds. If two threads claim one object, neither is believed. */
    uint32_t weight;  /* how many of ownership.total the thread holds with it */
    struct jvm_ownership ownership;
};

enum { MAX_CLAIMS = 1024, MAX_CLAIMANTS = 512 };

/* All zero at first. */
struct census {
    struct claim claims[MAX_CLAIMS];
    size_t claim_count;
    uint32_t gc_count; /* when the claims were made */
    uint64_t serial;   /* rises whenever threads are asked */
    /* The threads that have made claims lately. They are asked first, since most often they are the owners.
     */
    struct claimant {
        uintptr_t id;
        int64_t claimed_ns;
    } claimants[MAX_CLAIMANTS];
    size_t claimant_count;
    size_t cursor;         /* the position in the JVM's list at which the round of all threads goes on */
    bool has_new_claimant; /* since that round began */
    bool was_in_vain;      /* the last whole round found no new claimant */
    struct census_step {
        struct cpu_budget budget;
        int64_t done_ns;
    } of_claimants, of_all;
};

/* What a census looks for. */
struct census_kind {
    struct census *census;
    void (*ask)(struct census *census, uintptr_t id); /* calls census_add for what the thread holds */
    bool trusts_witnesses;                            /* else a thread is asked again before it is named */
};

/* The claim's ownership.thread must be the thread that is being asked. */
void census_add(struct census *census, const struct claim *claim);

/* Whether the thread that is being asked has made this claim already. */
bool census_has(const struct census *census, const struct claim *claim);

/* Whether a claim on the lock is known and still holds. Asks no thread. */
bool census_knows(const struct census_kind *kind, const struct jvm_lock *lock);

/* Whether to look for an owner now. The chance falls as the budget runs low. Without this, looks would
 * succeed until an owner changes and then be skipped, so the last moment of each hold would get too large a
 * share. */
bool census_takes_turn(const struct census_kind *kind);

/* Chooses one of the lock's owners at random, by weight, and sets lock->ownership. Asks the threads unless
 * the known claims add up to the total. total is 0 if the claims tell it. */
enum jvm_lookup_result census_choose(const struct census_kind *kind, struct jvm_lock *lock, uint32_t total,
                                     struct jvm_thread *owner);

/* A random number from 0 to limit - 1. */
uint32_t census_random(uint32_t limit);
