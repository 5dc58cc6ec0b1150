/* One writer for each format. Each leaves out open, and on failure returns false with errno set. */
#pragma once

#include <errno.h>
#include <zlib.h>

#include "profile/profile.h"

bool pprof_write(const struct profile *profile, gzFile out);
bool pprof_write_compact(const struct profile *profile, gzFile out); /* see profile_write_compact_fd */
bool collapsed_write(const struct profile *profile, gzFile out);
bool html_write(const struct profile *profile, gzFile out);
bool summary_write(const struct profile *profile, gzFile out);

static inline bool put_bytes(gzFile out, const void *bytes, size_t length)
{
    return gzfwrite(bytes, 1, length, out) == length;
}

/* For a writer to return. */
static inline bool no_memory(void)
{
    errno = ENOMEM;
    return false;
}
