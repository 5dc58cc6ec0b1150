/* Compares the file systems of two processes by their /proc/PID/mountinfo, which every user may read. */
#pragma once

#include <stdbool.h>

/* Whether an absolute path leads to the same place of the same file system under both tables. Symbolic links
 * are not followed. False if either table is NULL. */
bool mounts_agree(const char *mountinfo, const char *other_mountinfo, const char *path);
