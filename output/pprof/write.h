/* Writes a profile as pprof. Both functions return false, with errno set, on failure. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

/* Sets *warning to the reason why Pyroscope, with its default limits, would refuse or cut the file, or to
 * NULL. The reason is a constant that begins with PPROF_LIMITS_COMMENT, and is also a comment in the file. */
bool pprof_write(const struct profile *profile, gzFile out, const char **warning);

/* The compact form has our own fields but not the standard samples. Those list every frame of every stack,
 * and so can be far larger than the profile. */
bool pprof_write_compact(const struct profile *profile, gzFile out);
