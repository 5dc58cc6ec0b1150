/* Deadlocks and stuck threads as JSON. */
#pragma once

#include "analysis/hang_findings.h"
#include "output/json/json.h"

/* Writes the members "deadlocks" and "stuck" of an object that is open. */
void json_put_hangs(struct json *json, const struct profile *profile, const struct hang_findings *findings);
