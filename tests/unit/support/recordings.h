/* Random recordings, and what the suites that read files share. Each function fails the test if it cannot do
 * its job. */
#pragma once

#include "base/clock.h"
#include "tests/unit/support/fixtures.h"

#define START_NS (1700000000 * NS_PER_S)
#define TICK_NS (10 * NS_PER_MS)

/* Has samples, locks and requests, and a timeline unless seed is a multiple of 5. */
struct profile *random_recording(uint64_t seed);

/* The same with only a few samples, but with peers, chains, hangs, queues, pauses and a trigger's reason. */
struct profile *random_incident(uint64_t seed);

/* Writes the format of path's ending. Returns the writer's warning, or NULL. */
const char *save(const struct profile *profile, const char *path);
void save_bytes(const char *path, const void *bytes, size_t length);
struct profile *load(const char *path);

/* The ticks of one pool in the buckets that begin within a stretch. NULL is all pools. */
uint64_t ticks_during(const struct profile *profile, const char *pool, struct tick_range when);
