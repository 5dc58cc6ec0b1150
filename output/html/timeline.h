/* Writes a profile's timeline for the page. page/profile.js describes the fields. */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

/* Adds the key "timeline" to the open object, if the profile has one. False if memory is short. */
bool html_timeline_put(struct json *json, const struct profile *profile);
