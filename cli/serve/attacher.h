/* The first process of `serve`. It keeps the command's privileges, attaches to the JVM once, and passes each
 * worker's channel on to the agent. It never reads what an HTTP client sent: its child, the server, does. */
#pragma once

#include "cli/attach/session.h"
#include "cli/serve/http.h"

/* Serves the socket to the server until the server has ended, and returns the server's exit code. jvm is NULL
 * if the target is a name, which is looked up again whenever the connection is lost. Call signals_hold first.
 *
 * To end the server, it sends MESSAGE_STOP with the exit code as the number: STATUS_OK after a signal, or
 * STATUS_JVM_ENDED. */
int attacher_run(const struct arguments *arguments, const struct process *jvm, int socket, pid_t server);

/* For a worker: sends the request for a recording through the attacher, and closes the attacher's socket. On
 * REPLY_OK, the agent's answers come on the session. It gives up if cancel can be read. */
enum reply_status attacher_request(int attacher, int cancel, const struct arguments *request,
                                   struct session *session, struct error *err);
