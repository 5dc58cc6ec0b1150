/* All that a summary says about a profile, whether as text or as JSON. */
#pragma once

#include "analysis/pool_usage.h"
#include "analysis/spikes.h"

struct findings {
    struct pool_usages usages;
    struct causes causes;
    struct spikes spikes;
};

/* Keeps the largest causes: as many as profile_set_top asked for, or else usual_causes. False if memory is
 * short. Either way, *findings must be cleared. */
bool findings_find(struct findings *findings, const struct profile *profile, size_t usual_causes);
void findings_clear(struct findings *findings);
