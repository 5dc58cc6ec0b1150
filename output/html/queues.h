/* Writes the figures of the longest queues over time, for the page. page/queues.js describes the fields. */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

/* Adds the key "queues" to the open object. */
void html_queues_put(struct json *json, const struct profile *profile);
