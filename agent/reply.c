#include "agent/reply.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

bool reply_open(struct reply *reply, const char *path)
{
    struct error err;
    /* O_NONBLOCK: a FIFO without a reader must not hang the JVM's attach thread. */
    *reply = (struct reply){
        .file =
            path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666) : -1};
    if (path && reply->file < 0) {
        fail_errno(&err, "cannot write reply=%s", path);
        log_message("error: %s", err.message);
        return false;
    }
    reply->lines = open_memstream(&reply->text, &reply->length);
    if (!reply->lines) {
        fail(&err, "out of memory");
        reply_send(reply, &err);
    }
    return reply->lines != NULL;
}

static void send_line(const struct reply *reply, const char *prefix, const char *text)
{
    if (reply->file < 0 || dprintf(reply->file, "%s%s\n", prefix, text) < 0)
        log_message("%s%s", prefix, text);
}

void reply_send(struct reply *reply, const struct error *failure)
{
    if (failure) {
        struct error printable = *failure;
        send_line(reply, "error: ", text_printable(printable.message));
    }
    if (reply->lines && fclose(reply->lines) == 0 && reply->length > 0) {
        reply->text[reply->length - 1] = '\0'; /* its last newline */
        send_line(reply, "", reply->text);
    }
    free(reply->text);
    if (reply->file >= 0)
        close(reply->file);
}
