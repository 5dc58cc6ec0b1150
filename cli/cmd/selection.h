/* The flags with which report and diff select a part of the profiles that they read. */
#pragma once

#include "cli/args/arguments.h"

extern const struct option_spec selection_flags[]; /* for command.shared_flags */

/* Reads and merges count files, at least one, and keeps what the selection_flags in arguments select. Returns
 * the exit code, and sets err unless that is STATUS_OK. The caller frees *profile, which is empty for
 * STATUS_UNMATCHED and NULL for any other failure. Notes, such as the time window that was really used, are
 * added to the profile's comments, and are also printed on stderr if prints_notes. */
int selection_load(const struct arguments *arguments, const char *const *paths, size_t count,
                   bool prints_notes, struct profile **profile, struct error *err);
