#include "agent/control/cli_client.h"

#include <errno.h>
#include <stdlib.h>

#include "agent/control/dump.h"
#include "agent/control/reply.h"
#include "base/control_socket.h"

/* If this fails, the client keeps its earlier backup. MESSAGE_NO_BACKUP tells it that it may ask again. */
static void send_backup(int socket, struct recording *recording)
{
    char *warnings = NULL;
    size_t length = 0;
    FILE *unread = open_memstream(&warnings, &length);
    struct error err;
    if (!unread || !dump_send(recording, NULL, socket, unread, &err))
        control_socket_send(socket, &(struct message){.kind = MESSAGE_NO_BACKUP});
    if (unread)
        fclose(unread);
    free(warnings);
}

enum client_event cli_client_poll(int socket, struct recording *recording)
{
    struct message message;
    if (!control_socket_receive(socket, 0, &message))
        return errno == EAGAIN || errno == ENOMEM ? CLIENT_WAITS : CLIENT_GONE;
    uint32_t kind = message.kind;
    message_clear(&message);
    switch (kind) {
    case MESSAGE_BACKUP:
        send_backup(socket, recording);
        return CLIENT_WAITS;
    case MESSAGE_STOP:
        return CLIENT_STOPS;
    case MESSAGE_SAVED:
        return CLIENT_HAS_SAVED;
    default:
        return CLIENT_WAITS;
    }
}

bool cli_client_send_result(int socket, struct recording *recording, uint32_t answer_flags,
                            bool is_recoverable)
{
    struct reply reply;
    struct error err;
    recording_finish(recording);
    if (!reply_open_cli(&reply, socket))
        return false;
    reply.flags = answer_flags;
    if (!recording_has_matched(recording))
        reply.flags |= ANSWER_UNMATCHED;
    bool sent = dump_send(recording, NULL, socket, reply.lines, &err);
    if (!sent && is_recoverable)
        fprintf(reply.lines,
                "the JVM keeps the whole profile for %d minutes: `wallprof status` says how to fetch it\n",
                UNSAVED_KEEP_MINUTES);
    reply_send(&reply, sent ? NULL : &err);
    return sent;
}
