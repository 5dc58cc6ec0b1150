/* The two profiles of a comparison. Code that serves both the summary and the diff treats a single profile as
 * AFTER, with nothing BEFORE. */
#pragma once

#include <stdint.h>

#include "analysis/site/call_site.h"

enum side { BEFORE, AFTER, SIDES };

struct side_source {
    const struct call_sites *sites; /* NULL for a side without a profile */
    double tick_value;              /* what one of its ticks counts for */
};

/* How much time a part gained or lost. For a single profile, that is the part's time. */
static inline double change_of_ticks(const struct side_source sources[SIDES], const uint64_t ticks[SIDES])
{
    double change =
        (double)ticks[AFTER] * sources[AFTER].tick_value - (double)ticks[BEFORE] * sources[BEFORE].tick_value;
    return change < 0 ? -change : change;
}
