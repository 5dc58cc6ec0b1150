/* The JVM's pauses and the container's throttling in a summary's JSON. */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

/* Adds the keys "pauses" and "throttling" to the open object. */
void json_put_pauses(struct json *json, const struct profile *profile);

/* Adds the keys "pause" and "throttled" to a spike's open object. */
void json_put_spike_stall(struct json *json, const struct profile *profile, struct tick_range spike);
