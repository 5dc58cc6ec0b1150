/* Makes a profile of some of the kept requests alone. Its samples are their steps, times their weights.
 *
 * It has no idle time, so its pools are as large as the time of those requests, and get no verdict. */
#pragma once

#include "profile/profile.h"

/* Replaces *profile with that of its requests that took longer than slower_than_ns, or of all if that is 0.
 * The parts of a trace count as one request. The result has a note that says so, after the old comments.
 *
 * False, with err set, if memory is short. Otherwise err's message is "", or says that no request is left. */
bool profile_narrow_to_requests(struct profile **profile, int64_t slower_than_ns, struct error *err);
