#include "tests/soak/rng.h"

#include <stdlib.h>

static unsigned short state[3];

void rng_seed(uint64_t seed)
{
    uint64_t spread =
        seed * UINT64_C(0x9e3779b97f4a7c15); /* neighbouring seeds must give different numbers */
    for (int i = 0; i < 3; i++)
        state[i] = (unsigned short)(spread >> 16 * (i + 1));
}

int rng_below(int count)
{
    return (int)(erand48(state) * count);
}

bool rng_one_in(int count)
{
    return rng_below(count) == 0;
}

const char *sometimes(int count, const char *text)
{
    return rng_one_in(count) ? text : "";
}
