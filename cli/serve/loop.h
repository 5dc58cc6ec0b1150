/* The event loop of the HTTP server's process. It starts a worker for each request, and decides when to exit.
 */
#pragma once

#include <sys/socket.h>

#include "cli/args/arguments.h"

#define WALL_PATH "/debug/pprof/wall"

/* Listens, gives up root, and serves until a signal comes or the attacher sends MESSAGE_STOP. Returns the
 * exit code. */
int serve_loop(const struct arguments *arguments, const struct sockaddr *address, socklen_t address_bytes,
               int attacher);
