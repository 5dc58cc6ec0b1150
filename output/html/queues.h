/* Writes the figures of the longest queues over time, for the page. page/queues.js describes the fields. */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

/* Adds the keys "queues" and "queuesReadTime" to the open object, if any task waited. */
void html_queues_put(struct json *json, const struct profile *profile);
