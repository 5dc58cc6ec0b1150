/* Says what a recording lacks because the agent could not set something up in this JVM. */
#pragma once

#include "agent/recording/stats.h"

/* Prints a line for each shortfall, which starts with prefix. */
void shortfalls_print(const struct recording_stats *stats, const char *prefix, FILE *out);
