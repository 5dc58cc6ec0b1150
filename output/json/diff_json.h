/* A diff as JSON. docs/json.md describes it. */
#pragma once

#include "analysis/diff.h"
#include "output/stream.h"

/* False, with errno set, on failure. */
bool diff_json_write(const struct diff *diff, gzFile out);
