/* One request to the agent, and the reply that answers it. A request comes either as an option string, from
 * -agentpath, jcmd or jattach, or from the wallprof command over a socket (see base/control_socket.h). */
#pragma once

#include "agent/control/reply.h"
#include "base/control_socket.h"
#include "options/options.h"

enum { NO_SOCKET = -1 };

struct control_request {
    enum message_kind kind; /* MESSAGE_REQUEST, MESSAGE_NAMES or MESSAGE_STAY */
    uint32_t flags;         /* request_flags, which only the command sets */
    int socket;             /* to the command, or NO_SOCKET */
    bool is_at_launch;      /* so the application has not started its threads yet */
    struct options options;
    struct reply reply;
};

/* A request with no options, whose reply is closed. */
#define EMPTY_REQUEST ((struct control_request){.kind = MESSAGE_REQUEST, .socket = NO_SOCKET})

/* Each of these three reads a request and opens its reply. On failure the sender has been told why, if that
 * is possible, and nothing is left to close. */

/* From an option string, which may be NULL. */
bool request_parse(struct control_request *request, const char *text);

/* From the command that listens at path. Greets the command, and waits a few seconds at most. */
bool request_connect(struct control_request *request, const char *path);

/* From a socket that is connected and needs no greeting. Takes over the socket. */
bool request_receive(struct control_request *request, int socket);

static inline bool request_is_from_cli(const struct control_request *request)
{
    return request->socket != NO_SOCKET;
}

/* Gives the socket to the caller, who must close it, but not before the reply is sent or closed. */
int request_take_socket(struct control_request *request);

/* Moves all but the reply from `from` to `to`, for a request that is answered later. */
void request_move(struct control_request *to, struct control_request *from);

/* Opens the reply of a request that was moved. False, after reporting the cause, on failure. */
bool request_open_reply(struct control_request *request);

/* Sends failure as the answer. Always false, like fail. */
bool request_refuse(struct control_request *request, const struct error *failure);

/* A reply that has not been sent is dropped. */
void request_close(struct control_request *request);
