/* The cold threads of thread_tiers.h, and the random checks that find their moves. The sampler lock protects
 * them.
 *
 * For a cold thread we compare only its frame anchor: its last Java sp, pc and fp. That costs a TLB miss, so
 * among thousands of threads each pass checks only some random slices of the list. Two different waits can
 * share an anchor, so a few random threads have their whole stack fingerprint compared too. We also compare
 * it when one field shows that the thread's request has ended.
 *
 * A move can therefore be noticed late. If the pass that notices it had a 1 in N chance to do so, we date the
 * move N - 1 ticks earlier. So each tick of the move counts once on average, whatever N was in each pass. The
 * result is unbiased at every moment: at a dump, a rename or the thread's end, and also for a move that is
 * undone before we notice it. (Checks at a fixed period would lose half of the time of such short moves.) */
#pragma once

#include "agent/platform/sampled_thread.h"

/* A thread must have been unchanged for this many times the odds of a check. Its open batch is then long
 * enough for a move to be backdated into it, also when passes are late. */
enum { COLD_AGE_FACTOR = 4 };

struct cold_threads;

struct cold_threads *cold_threads_new(int64_t interval_ns); /* NULL if memory is short */
void cold_threads_free(struct cold_threads *cold);          /* accepts NULL; does not free the threads */

/* Makes room for this many threads in all. False if memory is short. */
bool cold_threads_reserve(struct cold_threads *cold, size_t capacity);

/* For how many ticks a thread must be unchanged until most moves are dated as well as they ever will be; 0 at
 * long intervals, where no thread may become cold. */
uint64_t cold_threads_usual_age(const struct cold_threads *cold);

/* The least that any cold thread needs. */
uint64_t cold_threads_least_age(const struct cold_threads *cold);

void cold_threads_add(struct cold_threads *cold, struct sampled_thread *sampled);
void cold_threads_remove(struct cold_threads *cold, const struct sampled_thread *sampled);
size_t cold_threads_count(const struct cold_threads *cold);

/* Call it in each pass, with a new random number. Samples the threads that it finds to have moved, and
 * returns them, linked by next_moved. The caller must remove those. */
struct sampled_thread *cold_threads_check(struct cold_threads *cold, struct sample_context *context,
                                          uint64_t random);
