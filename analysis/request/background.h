/* Tells the pools that serve requests from those that do a server's housekeeping. */
#pragma once

#include "analysis/request/latency.h"

/* Sets is_background in each row. */
void mark_background_pools(struct latency *pools, size_t count, const struct profile *profile);

/* Whether the stack is that of a task which a scheduler runs again and again. */
bool is_periodic_stack(const struct profile *profile, uint32_t stack);
