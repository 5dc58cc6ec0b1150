#include "agent/control/request.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/version.h"

/* Short, because the JVM's attach thread serves no other tool while we wait. */
enum { RECEIVE_TIMEOUT_MS = 5000 };

bool request_open_reply(struct control_request *request)
{
    if (request_is_from_cli(request))
        return reply_open_cli(&request->reply, request->socket);
    return reply_open_file(&request->reply, request->options.reply);
}

/* The last step of reading a request. failure says why the request is bad, or is NULL. */
static bool accept_or_refuse(struct control_request *request, const struct error *failure)
{
    if (request_open_reply(request)) {
        if (!failure)
            return true;
        request_refuse(request, failure);
    }
    request_close(request);
    return false;
}

bool request_parse(struct control_request *request, const char *text)
{
    struct error err;
    *request = EMPTY_REQUEST;
    bool parsed = options_parse(&request->options, text, &err);
    return accept_or_refuse(request, parsed ? NULL : &err);
}

static bool receive_message(struct control_request *request, struct error *err)
{
    struct message message;
    if (!control_socket_receive(request->socket, RECEIVE_TIMEOUT_MS, &message))
        return fail_errno(err, "no request came from the command");
    request->kind = message.kind;
    request->flags = message.number;
    bool parsed = false;
    if (message.kind == MESSAGE_REQUEST || message.kind == MESSAGE_NAMES || message.kind == MESSAGE_STAY)
        parsed = options_parse_list(&request->options, message.text, message.length, err);
    else
        fail(err, "the agent does not know this request");
    message_clear(&message);
    return parsed;
}

bool request_receive(struct control_request *request, int socket)
{
    struct error err;
    *request = (struct control_request){.socket = socket};
    bool received = receive_message(request, &err);
    return accept_or_refuse(request, received ? NULL : &err);
}

static bool greet(int socket, struct error *err)
{
    static char version[] = WALLPROF_VERSION;
    struct ucred peer;
    if (!control_socket_peer(socket, &peer) || peer.uid != geteuid())
        return fail(err, "the command's socket belongs to another user");
    struct message greeting = {.kind = MESSAGE_GREETING,
                               .number = CONTROL_PROTOCOL_VERSION,
                               .text = version,
                               .length = strlen(version),
                               .file = -1};
    if (!control_socket_send(socket, &greeting))
        return fail_errno(err, "cannot greet the command");
    return true;
}

bool request_connect(struct control_request *request, const char *path)
{
    struct error err;
    int socket = control_socket_connect(path);
    if (socket < 0) {
        fail_errno(&err, "cannot reach the command at %s", path);
    } else if (greet(socket, &err)) {
        return request_receive(request, socket);
    } else {
        close(socket);
    }
    log_message("error: %s", err.message);
    return false;
}

int request_take_socket(struct control_request *request)
{
    int socket = request->socket;
    request->socket = NO_SOCKET;
    return socket;
}

void request_move(struct control_request *to, struct control_request *from)
{
    *to = (struct control_request){.kind = from->kind,
                                   .flags = from->flags,
                                   .socket = request_take_socket(from),
                                   .is_at_launch = from->is_at_launch,
                                   .options = from->options};
    from->options = (struct options){0};
}

bool request_refuse(struct control_request *request, const struct error *failure)
{
    reply_send(&request->reply, failure);
    return false;
}

void request_close(struct control_request *request)
{
    reply_close(&request->reply);
    if (request_is_from_cli(request))
        close(request_take_socket(request));
    options_clear(&request->options);
}
