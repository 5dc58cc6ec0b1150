#include "agent/control/cli_client.h"

#include <errno.h>
#include <stdlib.h>

#include "agent/control/dump.h"
#include "agent/control/reply.h"
#include "base/control_socket.h"

/* If this fails, the owner keeps its earlier backup, and is told so that it may ask again. */
static void send_backup(int channel, struct recording *recording)
{
    char *warnings = NULL;
    size_t length = 0;
    FILE *unread = open_memstream(&warnings, &length);
    struct error err;
    if (!unread || !delivery_send(recording, NULL, channel, unread, &err))
        control_socket_send(channel, &(struct message){.kind = MESSAGE_NO_BACKUP});
    if (unread)
        fclose(unread);
    free(warnings);
}

enum owner_wish owner_listen(int channel, struct recording *recording)
{
    struct message message;
    if (!control_socket_receive(channel, 0, &message))
        return errno == EAGAIN || errno == ENOMEM ? OWNER_WAITS : OWNER_GONE;
    uint32_t kind = message.kind;
    message_clear(&message);
    if (kind == MESSAGE_BACKUP)
        send_backup(channel, recording);
    if (kind == MESSAGE_SAVED)
        return OWNER_HAS_SAVED;
    return kind == MESSAGE_STOP ? OWNER_STOPS : OWNER_WAITS;
}

bool owner_deliver(int channel, struct recording *recording, uint32_t flags, bool is_recoverable)
{
    struct reply reply;
    struct error err;
    recording_finish(recording);
    if (!reply_open_channel(&reply, channel))
        return false;
    reply.flags = flags | (recording_has_matched(recording) ? 0 : ANSWER_UNMATCHED);
    bool sent = delivery_send(recording, NULL, channel, reply.lines, &err);
    if (!sent && is_recoverable)
        fprintf(reply.lines,
                "the JVM keeps the whole profile for %d minutes: `wallprof status` says how to fetch it\n",
                ORPHAN_MINUTES);
    reply_send(&reply, sent ? NULL : &err);
    return sent;
}
