/* Decides how closely each track is watched. One thread at a time may use it.
 *
 * Most threads are active: they are looked at in every pass, which is exact. A crowd of long-still threads
 * would make that costly, so they rest: a pass checks only their hints, and proves a random one in 32. While
 * none of a large crowd stirs, even the hints are checked for a random part only.
 *
 * So a move can go unseen. But if each pass has a chance of 1 in N to catch it, whatever went before, it
 * stays unseen for N - 1 ticks on average, and so many are handed back when it is caught. That leaves no bias
 * at any moment: none at a dump, a rename or the thread's end, and none for a move that is undone before it
 * is caught. (Checks at a fixed period would lose half of those.) */
#pragma once

#include "agent/platform/sampled_thread.h"

struct thread_tiers;

struct thread_tiers *thread_tiers_new(int64_t interval_ns); /* NULL if memory is short */
void thread_tiers_free(struct thread_tiers *tiers);         /* accepts NULL; the tracks are the caller's */

/* As active. False if memory is short. */
bool thread_tiers_add(struct thread_tiers *tiers, struct sampled_thread *track);
void thread_tiers_remove(struct thread_tiers *tiers, const struct sampled_thread *track);

/* Makes it active. */
void thread_tiers_wake(struct thread_tiers *tiers, struct sampled_thread *track);

/* Takes the answers that have come. Returns the first tick for which one is still awaited, or UINT64_MAX. */
uint64_t thread_tiers_collect(struct thread_tiers *tiers, struct sample_context *sampling);

/* One pass over all tracks. random is fresh for each. */
void thread_tiers_look(struct thread_tiers *tiers, struct sample_context *sampling, uint64_t random);

size_t thread_tiers_resting_count(const struct thread_tiers *tiers);
