/* Tells from a stack alone whether a worker is in a task that will end. This is a guess by names, for pools
 * whose executor the agent could not read. */
#pragma once

#include "profile/model.h"

/* Whether the stack has the loop of a known executor, and below it a task that is not named as a loop. */
bool runs_finite_task(const struct profile *profile, uint32_t stack);
