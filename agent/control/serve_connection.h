/* Keeps the connection of `wallprof serve` open, so that the server attaches only once: HotSpot never frees
 * its record of an attach. For each later request, the server sends a new socket over this connection. */
#pragma once

#include "agent/control/request.h"

/* For MESSAGE_STAY. Takes over the request's socket, and starts a thread that answers the request and then
 * serves the connection until the server hangs up. On failure, refuses the request. Call it after
 * jvm_connect. */
bool serve_connection_start(struct control_request *request);
