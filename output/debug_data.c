#include "output/debug_data.h"

#include <string.h>

#include "output/model.h"

uint64_t ticks_without_debug_data(const struct profile *profile)
{
    uint64_t ticks = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        if (!sample.labels.idle && sample.stack != STACK_ROOT &&
            strcmp(function_at(profile, sample.stack), NO_DEBUG_DATA_FRAME) == 0)
            ticks += sample.ticks;
    return ticks;
}
