#include "agent/control/request.h"

#include <string.h>
#include <unistd.h>

#include "agent/control/reply.h"
#include "base/log.h"
#include "base/version.h"
#include "jvmti/jvm.h"

enum { PATIENCE_MS = 5000 }; /* the JVM serves no other tool meanwhile */

static bool greet(int channel, struct error *err)
{
    static char version[] = WALLPROF_VERSION;
    struct ucred peer;
    if (!control_socket_peer(channel, &peer) || peer.uid != geteuid())
        return fail(err, "the command's socket belongs to another user");
    struct message greeting = {MESSAGE_GREETING, CONTROL_PROTOCOL_VERSION, version, strlen(version), -1};
    return control_socket_send(channel, &greeting) || fail_errno(err, "cannot greet the command");
}

static bool read_request(struct call *call, struct error *err)
{
    struct message request;
    if (!control_socket_receive(call->client.channel, PATIENCE_MS, &request))
        return fail_errno(err, "no request came from the command");
    call->kind = request.kind;
    call->wants_names = request.kind == MESSAGE_NAMES;
    call->client.flags = request.number;
    bool good = call->wants_names || request.kind == MESSAGE_REQUEST || request.kind == MESSAGE_STAY
                    ? options_parse_list(&call->options, request.text, request.length, err)
                    : fail(err, "the agent does not know this request");
    message_clear(&request);
    return good;
}

bool call_read(struct call *call, int channel)
{
    struct error err;
    *call = (struct call){.client.channel = channel};
    if (read_request(call, &err))
        return true;
    call_refuse(call, &err);
    call_close(call);
    return false;
}

bool call_take(struct call *call, const char *path)
{
    struct error err;
    int channel = control_socket_connect(path);
    if (channel < 0) {
        fail_errno(&err, "cannot reach the command at %s", path);
    } else if (greet(channel, &err)) {
        return call_read(call, channel);
    } else {
        close(channel);
    }
    log_message("error: %s", err.message);
    return false;
}

void call_refuse(const struct call *call, const struct error *failure)
{
    struct reply reply;
    if (reply_open_channel(&reply, call->client.channel))
        reply_send(&reply, failure);
}

static bool send_names(void *java_vm, int channel, struct error *err)
{
    int file = sealed_file_new();
    FILE *names = file < 0 ? NULL : fdopen(file, "w");
    if (!names) {
        fail_errno(err, "cannot make a file for the names");
        if (file >= 0)
            close(file);
        return false;
    }
    struct message message = {.kind = MESSAGE_FILE, .file = file};
    bool sent = jvm_print_thread_names(java_vm, names, err) &&
                ((fflush(names) == 0 && sealed_file_seal(file) && control_socket_send(channel, &message)) ||
                 fail_errno(err, "cannot send the names"));
    fclose(names);
    return sent;
}

bool call_send_names(const struct call *call, void *java_vm)
{
    struct reply reply;
    struct error err;
    if (!reply_open_channel(&reply, call->client.channel))
        return false;
    bool sent = send_names(java_vm, call->client.channel, &err);
    reply_send(&reply, sent ? NULL : &err);
    return sent;
}

void call_close(struct call *call)
{
    if (call->client.channel >= 0)
        close(call->client.channel);
    options_clear(&call->options);
    call->client.channel = -1;
}
