#include "agent/control/reply.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/control_socket.h"
#include "base/log.h"
#include "base/message_file.h"
#include "base/text.h"

static bool open_lines(struct reply *reply)
{
    reply->lines = open_memstream(&reply->text, &reply->length);
    if (reply->lines)
        return true;
    struct error err;
    fail(&err, "out of memory");
    reply_send(reply, &err);
    return false;
}

bool reply_open(struct reply *reply, const char *path)
{
    struct error err;
    *reply = (struct reply){.file = -1, .channel = -1};
    /* O_NONBLOCK: a FIFO without a reader must not hang the JVM's attach thread. */
    if (path && (reply->file = message_file_open("reply=", path, O_TRUNC | O_NONBLOCK, &err)) < 0) {
        log_message("error: %s", err.message);
        return false;
    }
    return open_lines(reply);
}

bool reply_open_channel(struct reply *reply, int channel)
{
    *reply = (struct reply){.file = -1, .channel = channel};
    return open_lines(reply);
}

static void send_line(const struct reply *reply, const char *prefix, const char *text)
{
    if (reply->file < 0 || dprintf(reply->file, "%s%s\n", prefix, text) < 0)
        log_message("%s%s", prefix, text);
}

/* failure and lines may be NULL. A command that has gone needs no answer. */
static void send_answer(const struct reply *reply, const char *failure, const char *lines)
{
    struct message answer = {.kind = MESSAGE_ANSWER, .number = reply->flags | (failure ? ANSWER_FAILED : 0)};
    int length = asprintf(&answer.text, "%s%s%s%s", failure ? "error: " : "", failure ? failure : "",
                          failure && lines ? "\n" : "", lines ? lines : "");
    if (length < 0)
        answer.text = NULL;
    else
        answer.length = length < MESSAGE_MAX_TEXT_BYTES ? (size_t)length : MESSAGE_MAX_TEXT_BYTES;
    control_socket_send(reply->channel, &answer);
    free(answer.text);
}

void reply_send(struct reply *reply, const struct error *failure)
{
    struct error printable = failure ? *failure : (struct error){{0}};
    const char *cause = failure ? text_printable(printable.message) : NULL;
    const char *lines = NULL;
    if (reply->lines && fclose(reply->lines) == 0 && reply->length > 0) {
        reply->text[reply->length - 1] = '\0'; /* its last newline */
        lines = reply->text;
    }
    if (reply->channel >= 0) {
        send_answer(reply, cause, lines);
    } else {
        if (cause)
            send_line(reply, "error: ", cause);
        if (lines)
            send_line(reply, "", lines);
    }
    free(reply->text);
    if (reply->file >= 0)
        close(reply->file);
}
