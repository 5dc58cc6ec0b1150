/* The recordings that -agentpath asks for. The agent can be named several times, as in JAVA_TOOL_OPTIONS and
 * on the command line. They are collected while the JVM loads its agents, and started once Java code can
 * run. */
#pragma once

#include "agent/control/request.h"

/* Whether exactly this option string has been given already. */
bool launches_include(const struct options *options);

/* Takes over the request's options and socket, unless it fails. A recording whose name is taken gets another
 * name, such as default-2. The first log= and the first signal= hold for all. */
bool launches_add(struct control_request *request, struct error *err);

/* Starts the recordings that were added, and answers their requests. */
void launches_start(void);
