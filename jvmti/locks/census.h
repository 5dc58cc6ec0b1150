/* Finds the owners that nothing points to, by asking of each thread what it holds. One census serves all
 * waiters. Its results are kept, and each is checked again before it is used. Hold the sampler lock.
 *
 * census.c keeps the claims, census_search.c finds a lock's only owner, and census_sample.c draws one of
 * several. A lookup that runs out of time gives JVM_GC_ACTIVE and sets is_skipped, never JVM_NONE. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"
#include "jvmti/locks/places.h"

/* Says that a thread is an owner of a lock. */
struct claim {
    uintptr_t lock;   /* a jvm_lock's address */
    uintptr_t object; /* what the thread holds. If two threads claim one object, neither is believed. */
    uint32_t weight;  /* how many of ownership.total the thread holds with it */
    struct jvm_ownership ownership;
    int64_t made_ns;
    uintptr_t virtual_object; /* the thread's object if it is virtual. ownership.thread is then no id. */
};

enum { MAX_CLAIMS = 1024 };

/* All zero at first. */
struct census {
    struct claim claims[MAX_CLAIMS];
    size_t claim_count;
    uint32_t gc_count;              /* when the claims were made */
    uint64_t serial;                /* rises whenever threads are asked */
    const struct jvm_thread *asked; /* the thread that is being asked */
    int64_t claimed_ns;             /* when the latest claim was made */
    uint32_t asked_threads;         /* of the latest slot */
    struct owner_places places;

    /* For census_search.c: */
    struct slot_round round;
    int64_t round_began_ns;
    int64_t whole_began_ns;     /* likewise, for the latest round that is over */
    uint32_t left_before_slice; /* round.left before the latest slice */
    int64_t slice_ended_ns;
    uint64_t slice_pass;
    struct cpu_budget vain_budget; /* for rounds while no thread makes a claim */
};

/* What a census looks for. */
struct census_kind {
    struct census *census;
    /* Calls census_add for what the thread holds. object is its Thread. */
    void (*ask)(struct census *census, const struct jvm_thread *thread, uintptr_t object);
    bool trusts_witnesses; /* else a thread is asked again before it is named */
    bool asks_virtual;     /* as well as platform threads */
    bool ignores_places;   /* where a thread stands does not tell whether it is an owner */
};

/* ---- For ask */

/* Fills in the claim's thread. */
void census_add(struct census *census, const struct claim *claim);

/* Whether the thread that is being asked has made this claim already. */
bool census_has(const struct census *census, const struct claim *claim);

/* ---- Lookups. The last two set lock->ownership. */

/* Whether a claim on the lock is known and still holds. Asks no thread. */
bool census_knows(const struct census_kind *kind, const struct jvm_lock *lock);

/* Asks all threads, as far as a slice of time allows. Returns whether it did. */
bool census_ask_all(const struct census_kind *kind);

/* Finds the owner of a lock that has one at most. */
enum jvm_lookup_result census_search(const struct census_kind *kind, struct jvm_lock *lock,
                                     struct jvm_thread *owner);

/* Chooses one of the lock's owners at random, by weight. JVM_NONE stands for those that cannot be found.
 * total is 0 if the claims tell it. */
enum jvm_lookup_result census_sample(const struct census_kind *kind, struct jvm_lock *lock, uint32_t total,
                                     struct jvm_thread *owner);
