/* Why the agent wrote a profile by itself. Each reason is a comment, and so goes into files and merges. It is
 * one line, which begins with the trigger's name and a space. */
#pragma once

#include "profile/profile.h"

#define PROFILE_TRIGGER "trigger: "

/* False, with err set, if memory is short. */
bool profile_add_trigger_reason(struct profile *profile, const char *reason, struct error *err);

/* Iterates over the reasons, and returns NULL at the end. *cursor starts at 0. */
const char *profile_next_trigger_reason(const struct profile *profile, size_t *cursor);
