/* Restricts a profile to its last ticks, for a dump with `last`. Merging them into a new profile would give
 * the same, but would take as much memory again. */
#pragma once

#include "profile/profile.h"

/* Hides all but the last `ticks` ticks, or a few more to make whole buckets. A profile without a timeline
 * stays whole. Afterwards the profile may get comments and be written, but must not be added to or copied.
 * It may be a view, since no table changes. False, with err set, if memory is short. */
bool profile_keep_last(struct profile *profile, uint64_t ticks, struct error *err);
