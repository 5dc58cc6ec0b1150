#include "agent/control/reply.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/control_socket.h"
#include "base/log.h"
#include "base/message_file.h"
#include "base/minmax.h"
#include "base/text.h"
#include "filter/pool_counts.h"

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

bool reply_open_file(struct reply *reply, const char *path)
{
    *reply = (struct reply){.sink = REPLY_TO_LOG};
    if (path) {
        struct error err;
        /* O_NONBLOCK: a FIFO without a reader must not hang the JVM's attach thread. */
        int file = message_file_open("reply=", path, O_TRUNC | O_NONBLOCK, &err);
        if (file < 0) {
            log_message("error: %s", err.message);
            return false;
        }
        *reply = (struct reply){.sink = REPLY_TO_FILE, .fd = file};
    }
    return open_lines(reply);
}

bool reply_open_cli(struct reply *reply, int socket)
{
    *reply = (struct reply){.sink = REPLY_TO_CLI, .fd = socket};
    return open_lines(reply);
}

/* Returns the lines without their last newline, or NULL if there are none. */
static const char *finish_lines(struct reply *reply)
{
    if (!reply->lines)
        return NULL;
    int status = fclose(reply->lines);
    reply->lines = NULL;
    if (status != 0 || reply->length == 0)
        return NULL;
    reply->text[reply->length - 1] = '\0';
    drop_repeated_pool_lists(reply->text, &reply->has_shown_pools);
    return reply->text;
}

/* Falls back to the log if the file cannot be written. */
static void send_to_file_or_log(const struct reply *reply, const char *prefix, const char *text)
{
    if (reply->sink == REPLY_TO_FILE && dprintf(reply->fd, "%s%s\n", prefix, text) >= 0)
        return;
    log_message("%s%s", prefix, text);
}

/* cause and lines may be NULL. A failure to send is ignored: a command that has gone needs no answer. */
static void send_to_cli(const struct reply *reply, const char *cause, const char *lines)
{
    struct message answer = {.kind = MESSAGE_ANSWER, .number = reply->flags};
    int length;
    if (cause) {
        answer.number |= ANSWER_FAILED;
        length = asprintf(&answer.text, "error: %s%s%s", cause, lines ? "\n" : "", lines ? lines : "");
    } else {
        length = asprintf(&answer.text, "%s", lines ? lines : "");
    }
    if (length < 0)
        answer.text = NULL;
    else
        answer.length = min_u64((size_t)length, MESSAGE_MAX_TEXT_BYTES);
    control_socket_send(reply->fd, &answer);
    free(answer.text);
}

void reply_send(struct reply *reply, const struct error *failure)
{
    struct error printable;
    const char *cause = NULL;
    if (failure) {
        printable = *failure;
        cause = text_printable(printable.message);
    }
    const char *lines = finish_lines(reply);
    if (reply->sink == REPLY_TO_CLI) {
        send_to_cli(reply, cause, lines);
    } else {
        if (cause)
            send_to_file_or_log(reply, "error: ", cause);
        if (lines)
            send_to_file_or_log(reply, "", lines);
    }
    reply_close(reply);
}

void reply_close(struct reply *reply)
{
    if (reply->lines)
        fclose(reply->lines);
    free(reply->text);
    if (reply->sink == REPLY_TO_FILE)
        close(reply->fd);
    *reply = (struct reply){0};
}
