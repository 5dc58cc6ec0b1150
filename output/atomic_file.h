/* Puts a profile into a file, whole or not at all. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "output/format.h"
#include "profile/profile.h"

/* pattern with %p as this process's id, %t as the local time (20260131-235959) and %% as %. The caller
 * frees it. NULL, with err set, for any other % or if memory is short. */
char *profile_file_path(const char *pattern, int64_t unix_ns, struct error *err);

/* The same with %p as pid. */
char *profile_file_path_for(const char *pattern, pid_t pid, int64_t unix_ns, struct error *err);

/* Whether atomic_file_write_profile could put a file at path now. Leaves nothing behind, and changes no file.
 */
bool atomic_file_check(const char *path, struct error *err);

/* Writes under a temporary name and renames, so a failure leaves an earlier file intact. */
bool atomic_file_write_profile(const struct profile *profile, const char *path, enum format format,
                               struct error *err);

/* The same for a profile that is already written: all of the open file source. */
bool atomic_file_copy(int source, const char *path, struct error *err);

/* The same for what writer puts into the open file. If writer fails, it sets err to the cause alone. */
bool atomic_file_write(const char *path, bool (*writer)(void *context, int file, struct error *err),
                       void *context, struct error *err);

/* Writes all of the open file source to file. Both stay open. False, with errno set, on failure. */
bool copy_fd(int file, int source);
