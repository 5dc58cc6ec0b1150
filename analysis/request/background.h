/* Tells the pools that serve requests from those that do a server's housekeeping. */
#pragma once

#include "analysis/request/latency.h"

/* Sets is_background in each row. */
void mark_background_pools(struct latency *pools, size_t count, const struct profile *profile);
