/* The summary's table of pools. */
#pragma once

#include "analysis/pool_usage.h"
#include "output/text/text_out.h"

enum { SUMMARY_POOL_COLUMNS = 36 }; /* the most that a pool's name takes anywhere in the summary */

void summary_put_pools(struct text_out *out, const struct profile *profile, const struct pool_usages *usages);
