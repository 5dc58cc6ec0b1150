/* Divides a recording's share of memlimit between its profiles. */
#pragma once

#include "agent/recording/state.h"

/* Measures the overhead, and sets the limits of the profiles. Call memory_budget_prepare_update first,
 * and this with the sampler lock. */
void recording_update_limits(struct recording *recording);

/* Sets the limits so that a further profile of other_bytes fits beside the recording's own. They hold until
 * the next update. Call it with the sampler lock. */
void recording_divide_share(struct recording *recording, size_t other_bytes);

/* The part of that which sets the limits of the triggers' windows. */
void recording_limit_windows(struct recording *recording);

/* Shrinks each profile that holds more than the latest update allows it, because the overhead has grown, and
 * returns whether any has shrunk. Call it without the sampler lock: sampling goes on meanwhile. */
bool recording_give_memory_back(struct recording *recording);

/* A thread that does not move adds its stack only when its batch ends, and the profile may be full by then.
 * So this adds the open batches each time that a further quarter of the profile has filled. Call it without
 * the sampler lock. */
void recording_add_open_batches_in_time(struct recording *recording);
