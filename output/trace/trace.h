/* Writes the kept requests in Chrome's Trace Event Format, for Perfetto and speedscope. Each thread is a
 * lane. A request is a slice that holds its steps, and a step holds its frames. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

/* False, with errno set, on failure. *warning is as for profile_write_fd. */
bool trace_write(const struct profile *profile, gzFile out, const char **warning);
