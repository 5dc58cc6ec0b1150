/* The summary as JSON. docs/json.md describes it. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

/* False, with errno set, on failure. */
bool summary_json_write(const struct profile *profile, gzFile out);
