/* Random choices that a seed repeats. None may depend on timing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void rng_seed(uint64_t seed);

/* From 0 to count - 1. */
int rng_below(int count);
bool rng_one_in(int count);

/* text one time in count, and otherwise "". */
const char *sometimes(int count, const char *text);
