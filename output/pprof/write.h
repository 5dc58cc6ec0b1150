/* Writes a profile as pprof. Both functions return false, with errno set, on failure. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

bool pprof_write(const struct profile *profile, gzFile out);

/* The compact form has our own fields but not the standard samples. Those list every frame of every stack,
 * and so can be far larger than the profile. */
bool pprof_write_compact(const struct profile *profile, gzFile out);
