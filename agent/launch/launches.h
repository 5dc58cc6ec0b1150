/* The recordings that -agentpath asks for. The agent can be named several times, as in JAVA_TOOL_OPTIONS and
 * on the command line. They are collected while the JVM loads its agents, and started once Java code can run.
 */
#pragma once

#include "agent/control/request.h"

/* Whether this very option string has been given already. */
bool launches_include(const struct options *options);

/* Takes over the call's options and channel, unless it fails. A recording whose name is taken gets another,
 * such as default-2. The first log= and the first signal= hold for all. */
bool launches_add(struct call *call, struct error *err);

void launches_start(void);
