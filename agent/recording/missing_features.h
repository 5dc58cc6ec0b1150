/* Says what a recording lacks because the agent could not set something up in this JVM. */
#pragma once

#include <stdio.h>

#include "agent/engine/engine.h"

/* Prints a line for each thing that is missing, with prefix before it. at_start and now are the engine's
 * stats at the start of the recording and now. */
void missing_features_print(const struct options *options, const struct engine_stats *at_start,
                            const struct engine_stats *now, const char *prefix, FILE *out);
