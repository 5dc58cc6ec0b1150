/* `wallprof serve`: answers HTTP requests for profiles. It runs as three kinds of process: the attacher,
 * which keeps the privileges and talks to the JVM; its child, the HTTP server; and a worker for each
 * recording. */
#pragma once

#include "cli/args/arguments.h"

extern const struct command serve_command;
