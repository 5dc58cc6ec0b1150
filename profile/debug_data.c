#include "profile/debug_data.h"

#include <string.h>

#include "profile/model.h"

bool ends_without_debug_data(const struct profile *profile, uint32_t stack)
{
    return stack != STACK_ROOT && strcmp(function_at(profile, stack), NO_DEBUG_DATA_FRAME) == 0;
}

uint64_t ticks_without_debug_data(const struct profile *profile)
{
    uint64_t ticks = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        if (!sample.labels.idle && !sample.labels.out_of_focus &&
            ends_without_debug_data(profile, sample.stack))
            ticks += sample.ticks;
    return ticks;
}
