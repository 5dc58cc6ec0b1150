/* The page for two profiles. That for one is html_write, in writers.h. */
#pragma once

#include <zlib.h>

#include "analysis/diff.h"

/* Leaves out open. False, with errno set, on failure. */
bool html_write_diff(const struct diff *diff, gzFile out);
