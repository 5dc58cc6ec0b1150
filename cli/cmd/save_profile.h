/* Saves the profile that the agent has sent, in the command's own file system. */
#pragma once

#include "cli/attach/session.h"

/* Converts the profile, if one has come, to each output, and prints what it wrote. For record, also prints
 * the summary. Returns false if an output could not be written; the recording is then saved in a temporary
 * file instead. */
bool save_profile(const struct arguments *arguments, const struct session *session);
