/* The first process of `serve`. It keeps the command's privileges, attaches to the JVM once, and passes each
 * worker's channel on to the agent. It never reads what an HTTP client sent: its child, the server, does. */
#pragma once

#include "cli/attach/session.h"
#include "cli/serve/http.h"

/* Handles the workers' connections, which arrive on socket, until the server has ended. Returns the server's
 * exit code. jvm is NULL if the target is a name, which is then looked up again whenever the connection to
 * the agent is lost. Call signals_block first.
 *
 * To end the server, the attacher sends MESSAGE_STOP with the exit code as the number: STATUS_OK after a
 * signal, or STATUS_JVM_ENDED. */
int attacher_run(const struct arguments *arguments, const struct process *jvm, int socket, pid_t server);

/* Sends a MESSAGE_ANSWER between the processes of `serve`. Returns false if the other side is gone. */
bool send_answer(int channel, uint32_t number, char *text);

/* For a worker: sends the request for a recording through the attacher, and closes the attacher's socket.
 * After REPLY_OK, the agent's answers arrive on the session. Gives up if the descriptor cancel can be read.
 */
enum reply_status attacher_request(int attacher, int cancel, const struct arguments *request,
                                   struct session *session, struct error *err);
