#include "agent/owner.h"

#include <errno.h>
#include <stdlib.h>

#include "agent/reply.h"
#include "base/channel.h"

/* If this fails, the owner keeps its earlier backup. */
static void send_backup(int channel, struct recording *recording)
{
    char *warnings = NULL;
    size_t length = 0;
    FILE *unread = open_memstream(&warnings, &length);
    if (!unread)
        return;
    struct error err;
    recording_send(recording, NULL, channel, unread, &err);
    fclose(unread);
    free(warnings);
}

enum owner_wish owner_listen(int channel, struct recording *recording)
{
    struct message message;
    if (!channel_receive(channel, 0, &message))
        return errno == EAGAIN || errno == ENOMEM ? OWNER_WAITS : OWNER_GONE;
    uint32_t kind = message.kind;
    message_clear(&message);
    if (kind == MESSAGE_BACKUP)
        send_backup(channel, recording);
    return kind == MESSAGE_STOP ? OWNER_STOPS : OWNER_WAITS;
}

void owner_deliver(int channel, struct recording *recording, uint32_t flags)
{
    struct reply reply;
    struct error err;
    recording_finish(recording);
    if (!reply_open_channel(&reply, channel))
        return;
    reply.flags = flags | (recording_has_matched(recording) ? 0 : ANSWER_UNMATCHED);
    bool sent = recording_send(recording, NULL, channel, reply.lines, &err);
    reply_send(&reply, sent ? NULL : &err);
}
