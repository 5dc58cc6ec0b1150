/* A cause as JSON, for the summary's causes and spikes. */
#pragma once

#include "analysis/cause/causes.h"
#include "output/json/json.h"

/* Writes members of an object that is open: all but the cause's size, since that depends on what the cause
 * is a part of. */
void json_put_cause(struct json *json, const struct profile *profile, const struct cause *cause);

/* Likewise, who the owner is and what it was doing. */
void json_put_owner(struct json *json, const struct profile *profile, const struct cause_owner *owner);
