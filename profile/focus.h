/* Narrows a profile to the stacks that pass through some frames, as pprof's -focus and -ignore do. The other
 * samples stay in the profile with the label out_of_focus, so that pools keep their true size. Stacks, causes
 * and spikes leave them out. */
#pragma once

#include "profile/profile.h"

/* Either may be NULL. Each is a regex that is tried on a frame's function and on its file. */
struct focus {
    const char *focus;  /* a stack must have such a frame */
    const char *ignore; /* and no such frame */
};

/* Also adds a note. Works on a view. Call it once, after all ticks have been added. Does nothing if both
 * regexes are NULL. False, with err set and nothing narrowed, if a regex fails or memory is short. */
bool profile_focus(struct profile *profile, struct focus focus, struct error *err);

/* Whether the profile has time, and none of it is in focus. */
bool profile_is_all_out_of_focus(const struct profile *profile);

/* Whether any time is out of focus, from profile_focus or from the file that the profile was read from. */
bool profile_has_focus(const struct profile *profile);
