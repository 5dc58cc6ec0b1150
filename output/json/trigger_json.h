/* The member "triggers" of a summary. */
#pragma once

#include "output/json/json.h"
#include "profile/profile.h"

void json_put_triggers(struct json *json, const struct profile *profile);
