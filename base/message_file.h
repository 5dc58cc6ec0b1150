/* Opens the files that log= and reply= name. */
#pragma once

#include "base/error.h"

/* Opens path for writing, with these flags of open(2) added, and creates it if need be. A symbolic link is
 * refused, since another user may have planted it. The kernel's own links to open files, such as /dev/stderr,
 * are followed, and never truncated. -1 on failure, with err set to "cannot open ", option, path and the
 * cause. */
int message_file_open(const char *option, const char *path, int flags, struct error *err);
