/* Executes start, stop, dump and status, one request at a time, and has the recordings written when the JVM
 * exits. */
#pragma once

#include "agent/control/request.h"

/* Executes the action in the request's options, and sends the reply. Call it on a thread that is attached to
 * the JVM, once Java code can run. A start that succeeds takes over the options, and with REQUEST_OWNS the
 * socket too. The caller closes the request in any case. */
bool commands_execute(struct control_request *request);

/* Writes the recordings, and refuses all later requests. Waits 10 s at most. */
void commands_exit(void);
