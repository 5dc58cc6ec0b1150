/* Writes the profile that the agent has sent, where the user stands. */
#pragma once

#include "cli/attach/session.h"

/* Converts the profile, if one has come, to each file, and says what it did. For record, it shows the summary
 * too. False if a file could not be written; the recording is then saved elsewhere. */
bool outputs_write(const struct arguments *arguments, const struct session *session);
