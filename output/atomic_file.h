/* Writes a file completely or not at all. */
#pragma once

#include "base/error.h"
#include "output/format.h"
#include "profile/profile.h"

/* Whether a file could be written at path now. Leaves nothing behind, and changes no file. */
bool atomic_file_check(const char *path, struct error *err);

/* Writes under a temporary name and renames, so a failure leaves an earlier file intact. warning is as for
 * profile_write_fd. */
bool atomic_file_write_profile(const struct profile *profile, const char *path, enum format format,
                               const char **warning, struct error *err);

/* As atomic_file_write_profile, for whatever writer puts into the open file. If writer fails, it sets err to
 * the cause alone, without the file's name. */
bool atomic_file_write(const char *path, bool (*writer)(void *context, int file, struct error *err),
                       void *context, struct error *err);

/* As atomic_file_write, but it replaces no file. If path exists by the end of the write, it fails and sets
 * *is_taken. */
bool atomic_file_create(const char *path, bool (*writer)(void *context, int file, struct error *err),
                        void *context, bool *is_taken, struct error *err);

/* Writes all of the open file source to file. Both stay open. False, with errno set, on failure. */
bool copy_fd(int file, int source);
