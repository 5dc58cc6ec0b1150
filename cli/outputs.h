/* Writes the profiles that the agent has sent, where the user stands. */
#pragma once

#include "cli/session.h"

/* Whether they could be written now. */
bool outputs_check(const struct arguments *arguments, struct error *err);

/* Writes those that have come, and says what it did. False if one failed. */
bool outputs_write(const struct arguments *arguments, const struct session *session);
