/* The text that goes back to whoever made a request, since attaching can return only a number. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct reply {
    FILE *lines; /* print to it */
    char *text;
    size_t length;
    int file;       /* -1 for the log or the command */
    int channel;    /* -1 unless it is for the command */
    uint32_t flags; /* answer_flags for the command; add to them */
};

/* For the file at path, or for the log if path is NULL. False, after a message in the log, on failure. */
bool reply_open(struct reply *reply, const char *path);

/* For the command at the other end of channel, which stays open. */
bool reply_open_channel(struct reply *reply, int channel);

/* Sends "error: " and failure's message, unless failure is NULL, then the lines, and closes the reply. */
void reply_send(struct reply *reply, const struct error *failure);
