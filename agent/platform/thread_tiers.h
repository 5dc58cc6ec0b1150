/* Decides how often each platform thread is sampled. The sampler lock protects it.
 *
 * Hot threads are sampled in every pass, which is exact. That would be expensive for thousands of threads
 * that wait in the same stack, so a thread that has long been unchanged becomes cold: see cold_threads.h. */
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
