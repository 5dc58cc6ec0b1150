/* Divides a recording's share of memlimit between its profiles. Call these with the sampler lock. */
#pragma once

#include "agent/recording/state.h"

/* Measures the overhead, and sets the limits of the profiles. Call memory_budget_prepare_update first. */
void recording_update_limits(struct recording *recording);

/* Sets the limits so that a further profile of other_bytes fits beside the recording's own. They hold until
 * the next update. */
void recording_divide_share(struct recording *recording, size_t other_bytes);
