/* What census.c offers to census_search.c and census_sample.c. */
#pragma once

#include "base/clock.h"
#include "jvmti/locks/census.h"

#define CENSUS_SLICE_NS (2 * NS_PER_MS)
#define CLAIM_MEMORY_NS (60 * NS_PER_S) /* how long a claim makes further ones likely */

/* On a busy machine, a thread that runs for over a millisecond loses its CPU. Quick owners would be gone by
 * the time that the sampler has it back, so a pass takes a shorter slice. */
static inline int64_t census_slice_ns(const struct jvm_lock *lock)
{
    return lock->pass ? CENSUS_SLICE_NS / 4 : CENSUS_SLICE_NS;
}

static inline bool happens(double chance)
{
    return random_below(UINT32_MAX) < chance * UINT32_MAX;
}

/* Drops all claims if a GC has moved the objects since they were made. */
void census_renew(struct census *census, uint32_t gcs);

/* Also drops the claims that no longer hold. */
struct slot_round census_begin_round(const struct census_kind *kind);

/* Asks those of the slot's threads that may be owners. Their claims replace their earlier ones, and come
 * last. Returns their number. */
size_t census_ask_slot(const struct census_kind *kind, const struct slot_round *round, uint32_t slot);

/* Whether to stop before the round's next slot. Most slots take less time than reading the clock. */
bool census_is_late(const struct census *census, const struct slot_round *round, int64_t deadline_ns);

/* Goes on with a round until it is over or the slice of time is. */
void census_ask_slice(const struct census_kind *kind, struct slot_round *round, int64_t slice_ns);

struct tally {
    uint32_t held;   /* the sum of the claims' weights */
    uint32_t total;  /* the largest that a claim gives */
    int64_t made_ns; /* of one of the claims */
};

/* Adds up the lock's claims, and drops those that no longer hold. */
struct tally census_tally(struct census *census, const struct jvm_lock *lock);

/* One of the lock's claims, at random by weight, if it is confirmed. held is from census_tally, and above 0.
 */
const struct claim *census_draw(const struct census_kind *kind, const struct jvm_lock *lock, uint32_t held);

/* Whether another thread claims the same object. */
bool census_is_disputed(const struct census *census, const struct claim *claim);

/* The result of a lookup that has found this claim, or NULL. */
enum jvm_lookup_result census_result(const struct claim *claim, struct jvm_lock *lock,
                                     struct jvm_thread *owner);

static inline enum jvm_lookup_result census_skip(struct jvm_lock *lock)
{
    lock->ownership.is_skipped = true;
    return JVM_GC_ACTIVE;
}
