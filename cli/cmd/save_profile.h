/* Saves the profile that the agent has sent, in the command's own file system. */
#pragma once

#include "cli/attach/session.h"

/* Converts the profile, if one has come, to each output, and prints what it wrote. For record, also prints
 * the summary. Returns the exit code. If an output could not be written, or no request is as slow as was
 * asked, the recording is saved in a temporary file instead. */
int save_profile(const struct arguments *arguments, const struct session *session);
