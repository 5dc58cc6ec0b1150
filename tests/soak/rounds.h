/* The two kinds of round, each the life of one JVM. Call rng_seed first. */
#pragma once

#include "tests/soak/coagents.h"

/* Mixed workloads under random requests, until a random kind of exit. collector is as in "G1". */
void mixed_round(const char *collector, const struct coagent *coagent);

/* The same requests again and again, in a JVM whose own memory is steady. Nothing may grow. */
void growth_round(void);
