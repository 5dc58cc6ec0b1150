/* The summary's table of pools. */
#pragma once

#include "analysis/pool/pool_usage.h"
#include "output/text/text_out.h"

void summary_put_pools(struct text_out *out, const struct profile *profile, const struct pool_usages *usages);
