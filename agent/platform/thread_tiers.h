/* Decides how often each platform thread is sampled. The sampler lock protects it.
 *
 * Hot threads are sampled in every pass, which is exact. That would be expensive for thousands of threads
 * that wait in the same stack, so a thread that has long been unchanged becomes cold. For a cold thread we
 * compare only its frame anchor: its last Java sp, pc and fp. Two different waits can share an anchor, so
 * each pass also compares the full stack fingerprint of a random 1 in 32 cold threads. If no cold thread has
 * moved lately, each pass checks only some random slices of them, but no slice waits for over 70 ms.
 *
 * A move can therefore be noticed late. If the pass that notices it had a 1 in N chance to do so, we date the
 * move N - 1 ticks earlier. So each tick of the move counts once on average, whatever N was in each pass. The
 * result is unbiased at every moment: at a dump, a rename or the thread's end, and also for a move that is
 * undone before we notice it. (Checks at a fixed period would lose half of the time of such short moves.) */
#pragma once

#include "agent/platform/sampled_thread.h"

struct thread_tiers;

struct thread_tiers *thread_tiers_new(int64_t interval_ns); /* NULL if memory is short */
void thread_tiers_free(struct thread_tiers *tiers);         /* accepts NULL; does not free the threads */

/* Adds the thread as hot. False if memory is short. */
bool thread_tiers_add(struct thread_tiers *tiers, struct sampled_thread *sampled);
void thread_tiers_remove(struct thread_tiers *tiers, const struct sampled_thread *sampled);
void thread_tiers_make_hot(struct thread_tiers *tiers, struct sampled_thread *sampled);

/* Collects the stacks that signals or the fallback have delivered. Returns the first tick that still waits
 * for its stack, or UINT64_MAX. */
uint64_t thread_tiers_collect(struct thread_tiers *tiers, struct sample_context *context);

/* One sampling pass over all threads. Give each pass a new random number. */
void thread_tiers_sample(struct thread_tiers *tiers, struct sample_context *context, uint64_t random);

size_t thread_tiers_cold_count(const struct thread_tiers *tiers);
