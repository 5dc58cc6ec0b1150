/* The member `latency` of a comparison. */
#pragma once

#include "analysis/request/latency_diff.h"
#include "output/json/json.h"

/* top is 0 for the usual number of rows. */
void json_put_latency_diff(struct json *json, const struct latency_diff *diff, size_t top);
