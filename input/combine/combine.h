/* Makes one profile of the selected parts of several files. */
#pragma once

#include "input/combine/selection.h"
#include "profile/profile.h"

/* Places the files on one timeline by their start times, and closes the gaps that no file covers.
 *
 * The first *note_count comments of the result are notes for the user, such as the window that was really
 * used. Returns NULL, with err set, on failure. On success, err's message is "" unless the selection's names,
 * labels or slower_than_ns matched nothing, in which case it says so. */
struct profile *combine_files(const char *const *paths, size_t count, const struct selection *selection,
                              size_t *note_count, struct error *err);
