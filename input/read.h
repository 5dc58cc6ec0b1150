/* Reads a profile from a file: wallprof's pprof of any version, or collapsed stacks from any tool. */
#pragma once

#include "profile/profile.h"

/* Tells the format by the contents. The path "-" is stdin. A collapsed file has no times, so it gets
 * interval_ns and no duration. On failure, returns NULL and sets err to a message that names the file and the
 * position in it. */
struct profile *profile_read(const char *path, int64_t interval_ns, struct error *err);

/* The same, but leaves pools_join_small to the caller. */
struct profile *profile_read_with_small_pools(const char *path, int64_t interval_ns, struct error *err);

/* Reads what profile_write_compact_fd wrote for a recording with this memlimit, from the start of an open
 * file. Its limits follow from memlimit, so they admit every profile that such a recording can have. */
struct profile *profile_read_compact(int file, size_t memlimit_bytes, struct error *err);
