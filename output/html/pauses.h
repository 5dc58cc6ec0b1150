/* Writes the JVM's pauses and the container's throttling for the page. page/profile.js describes the fields.
 */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

/* Adds the keys "pauses" and "throttling" to the timeline's open object. */
void html_pauses_put(struct json *json, const struct profile *profile);
