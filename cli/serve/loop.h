/* The server's life: which requests get a worker, and when it all ends. */
#pragma once

#include <sys/socket.h>

#include "cli/args/arguments.h"

#define WALL_PATH "/debug/pprof/wall"

/* Listens, gives up root, and serves until a signal comes or the attacher says so on its socket. Returns the
 * exit code. */
int serve_loop(const struct arguments *arguments, const struct sockaddr *address, socklen_t address_bytes,
               int attacher);
