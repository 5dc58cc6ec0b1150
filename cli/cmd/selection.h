/* The flags with which a command narrows the profiles that it reads. */
#pragma once

#include "cli/args/arguments.h"

extern const struct option_spec selection_flags[]; /* for command.shared_flags */

/* Reads, merges and narrows count files, of which there is at least one, as arguments' selection_flags ask.
 * Returns the exit code, and sets err unless that is STATUS_OK. *profile, which the caller frees, is set for
 * STATUS_OK, and is empty for STATUS_UNMATCHED; otherwise it is NULL. Notes, such as the window that was
 * really used, are among its comments, and go to stderr too if prints_notes. */
int selection_load(const struct arguments *arguments, const char *const *paths, size_t count,
                   bool prints_notes, struct profile **profile, struct error *err);
