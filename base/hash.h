/* Hashing of machine words. Signal-safe. (Text is hashed with xxHash.) */
#pragma once

#include <stdint.h>

/* Folds word into hash. One-to-one in each argument, so a change of a single word always changes the result.
 */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

/* The index-th number of the random sequence that seed selects. */
static inline uint64_t random_at(uint64_t seed, uint64_t index)
{
    return hash_word(hash_word(hash_word(seed, index), seed), 0);
}
