/* Lets root act as a JVM's user, and any user open files as the JVM sees them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Root takes on that user and group alone, until guest_leave. For anyone else, neither does anything. */
bool guest_enter(uid_t user, gid_t group, struct error *err);
void guest_leave(void);

/* Opens path as a process with the folder root as its "/" would: no link leads out of it. Never waits. -1,
 * with errno set, on failure. */
int open_in_root(int root, const char *path, int flags);

/* The content of a regular file there, as by read_and_close. */
char *read_in_root(int root, const char *path, size_t *length);
