/* The text that answers a request. Agent_OnAttach can return only a number, so the text goes to the log, to
 * the file that reply= names, or to the socket of the wallprof command. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum reply_sink { REPLY_TO_LOG, REPLY_TO_FILE, REPLY_TO_CLI };

/* A zeroed reply is closed. An open reply must not be copied, since `lines` points into it. */
struct reply {
    enum reply_sink sink;
    int fd;         /* the file or the socket */
    uint32_t flags; /* answer_flags, which only the command gets */
    FILE *lines;    /* print the answer here */
    char *text;     /* the buffer behind lines */
    size_t length;
    bool has_shown_pools; /* the sink has a list of pools already, so lines need not repeat it */
};

/* Opens a reply to the file at path, or to the log if path is NULL. On failure, reports the cause and returns
 * false. */
bool reply_open_file(struct reply *reply, const char *path);

/* The same for the command. The socket stays the caller's. */
bool reply_open_cli(struct reply *reply, int socket);

/* Sends "error: " with failure's message, unless failure is NULL, and then the lines. Closes the reply. */
void reply_send(struct reply *reply, const struct error *failure);

/* Closes the reply without sending anything. Accepts a closed reply. */
void reply_close(struct reply *reply);
