/* The kinds of round, each the life of one JVM. Call rng_seed first. */
#pragma once

#include "tests/soak/coagents.h"

/* Mixed workloads under random requests, until a random kind of exit. collector is as in "G1". */
void mixed_round(const char *collector, const struct coagent *coagent);

/* Recordings that run, start and end while the heap is full. */
void full_heap_round(const char *collector);

/* Recordings in which the agent's allocations fail at random. */
void short_memory_round(const char *collector);

/* The same requests again and again, in a JVM whose own memory is steady. Nothing may grow. */
void growth_round(void);
