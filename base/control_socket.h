/* The connection between the command and the agent: a Unix socket that carries whole messages. Anything
 * large travels as a file in memory, passed by its descriptor, so a sender never waits for a reader. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

/* The agent's whole option string when the command loads it; the socket's path follows. */
#define CONTROL_SOCKET_OPTION "channel="

enum {
    CONTROL_PROTOCOL_VERSION = 2, /* only the greeting must stay the same from one version to the next */
    MESSAGE_MAX_TEXT_BYTES = 60000,
};

enum message_kind {
    /* From the agent: */
    MESSAGE_GREETING,  /* comes first; the number is CONTROL_PROTOCOL_VERSION and the text WALLPROF_VERSION */
    MESSAGE_FILE,      /* a sealed file: the compact profile, or the names of threads */
    MESSAGE_ANSWER,    /* the number holds answer_flags, and the text is lines for the user */
    MESSAGE_NO_BACKUP, /* one that was asked for could not be made */
    /* From the command, one of these. The text is options, each ended by a NUL. */
    MESSAGE_REQUEST, /* the number holds request_flags */
    MESSAGE_NAMES,   /* asks for a file of thread names, each ended by a NUL */
    MESSAGE_STAY,    /* asks the agent to answer, and then to keep the channel open for MESSAGE_CALL */
    /* On a channel that stays: */
    MESSAGE_CALL, /* the file is a further channel, which carries one MESSAGE_REQUEST and no greeting */
    /* From the owner of a recording: */
    MESSAGE_BACKUP, /* asks for the profile so far, and no answer */
    MESSAGE_STOP,
    MESSAGE_SAVED, /* the profile is in its files, so the agent frees it and hangs up */
};

enum request_flags {
    /* The sender owns the recording that it starts. However that ends, the sender gets its profile and a
     * second answer; if the sender hangs up first, it is discarded, unless REQUEST_RECOVERABLE is set. */
    REQUEST_OWNS = 1,
    /* The user named no file to stop or dump, so any that were named at start are meant. */
    REQUEST_DEFAULT_FILE = 2,
    /* With REQUEST_OWNS: until MESSAGE_SAVED, the agent keeps the profile for a stop or dump. */
    REQUEST_RECOVERABLE = 4,
};

enum answer_flags {
    ANSWER_FAILED = 1,
    ANSWER_UNMATCHED = 2, /* no thread has matched the filter */
    ANSWER_EXITING = 4,   /* the recording ended because the JVM did */
};

struct message {
    uint32_t kind;
    uint32_t number;
    char *text; /* length bytes; one that was received has a NUL after them */
    size_t length;
    int file; /* only with MESSAGE_FILE and MESSAGE_CALL */
};

/* All below fail with errno set, and return descriptors that are closed on exec. */

int control_socket_listen(const char *path);
int control_socket_connect(const char *path); /* does not wait */

/* Who is at the other end of a Unix socket, as this process numbers them. */
bool control_socket_peer(int channel, struct ucred *peer);

/* An empty file in memory. */
int sealed_file_new(void);

/* Seals such a file once it is filled, so that nobody can change it while the receiver reads it. */
bool sealed_file_seal(int file);

/* False for any other kind of file, such as a pipe or one on a file system that could hang. */
bool sealed_file_check(int file);

/* Never waits, and raises no SIGPIPE. The message stays the caller's. */
bool control_socket_send(int channel, const struct message *message);

/* A patience of -1 has no limit. Fails with EAGAIN if nothing came in time, and with EPIPE once the other
 * side has hung up. */
bool control_socket_receive(int channel, int patience_ms, struct message *message);

/* Frees what control_socket_receive gave. */
void message_clear(struct message *message);
