/* Writes the flame graph, as one HTML page that contains its data. Both functions return false, with errno
 * set, on failure. */
#pragma once

#include "analysis/diff.h"
#include "output/stream.h"

bool html_write(const struct profile *profile, gzFile out);
bool html_write_diff(const struct diff *diff, gzFile out);
