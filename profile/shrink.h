/* Moves a profile under a lower limit, so that a recording can give memory back when more threads start. */
#pragma once

#include "profile/profile.h"

/* Replaces *profile with one that has this limit, and leaves a quarter of the limit for new stacks. No tick
 * is lost: the stacks with the most time stay, and the time of the others goes to STACK_OVERFLOW. The two
 * profiles together take no more than the limit while it runs. The times must be set, and is_merged is as for
 * profile_reserve_for_writing. False, with *profile unchanged, if memory is short. */
bool profile_shrink(struct profile **profile, size_t limit_bytes, bool is_merged);
