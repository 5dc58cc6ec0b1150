/* The agent's end of base/control_socket.h: takes one request from the command. */
#pragma once

#include "base/control_socket.h"
#include "options/options.h"

/* A request's sender. */
struct client {
    int channel;    /* -1 unless it is the command */
    uint32_t flags; /* request_flags */
};

struct call {
    struct client client;
    enum message_kind kind;
    bool wants_names; /* instead of what the options say */
    struct options options;
};

/* Connects to the socket at path, greets, and waits a few seconds at most for a request. On failure, the
 * command has been told why if it can be, and nothing is left to close. */
bool call_take(struct call *call, const char *path);

/* The same on a channel that is connected and needs no greeting. Takes over channel. */
bool call_read(struct call *call, int channel);

/* Answers with a failure. */
void call_refuse(const struct call *call, const struct error *failure);

/* Answers with the names of all threads. Calls into the JVM. */
bool call_send_names(const struct call *call, void *java_vm);

void call_close(struct call *call);
