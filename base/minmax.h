/* Small comparisons and tests of counts and sizes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline bool is_zero_or_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}
