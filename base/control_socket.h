/* The control socket connects the wallprof command to the agent. It is a Unix socket that carries whole
 * messages. Large data travels in a sealed memfd whose descriptor is passed, so a sender never waits for a
 * reader. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

/* When the command loads the agent, the whole option string is this followed by the socket's path. */
#define CONTROL_SOCKET_OPTION "channel="

/* The command brings the agent in a temporary folder whose name begins with this. */
#define STAGING_DIR_PREFIX ".wallprof-"

/* A hard link to such an agent's file, beside that folder, for a user id. See agent/launch/copies.c. */
#define KEPT_AGENT_NAME ".wallprof_agent%u"

enum {
    CONTROL_PROTOCOL_VERSION = 2, /* only the greeting must stay the same from one version to the next */
    MESSAGE_MAX_TEXT_BYTES = 60000,
};

enum message_kind {
    /* From the agent: */
    MESSAGE_GREETING,  /* comes first; the number is CONTROL_PROTOCOL_VERSION and the text WALLPROF_VERSION */
    MESSAGE_FILE,      /* a sealed file: the compact profile, or the names of threads */
    MESSAGE_ANSWER,    /* the number holds answer_flags, and the text is lines for the user */
    MESSAGE_NO_BACKUP, /* the profile that MESSAGE_BACKUP asked for could not be made */
    /* The command's first message is one of these. The text is options, each ended by a NUL. */
    MESSAGE_REQUEST, /* the number holds request_flags */
    MESSAGE_NAMES,   /* asks for a file of thread names, each ended by a NUL */
    MESSAGE_STAY,    /* asks the agent to answer, and then to keep the connection open for MESSAGE_CALL */
    /* From the command, after MESSAGE_STAY: */
    MESSAGE_CALL, /* the file is a further connection, which carries one MESSAGE_REQUEST and no greeting */
    /* From the command that owns a recording: */
    MESSAGE_BACKUP, /* asks for the profile so far; no MESSAGE_ANSWER follows */
    MESSAGE_STOP,
    MESSAGE_SAVED, /* the command has saved the profile, so the agent frees it and hangs up */
};

enum request_flags {
    /* The sender owns the recording that it starts. However the recording ends, the sender gets the profile
       and a second answer. If the sender hangs up first, the recording is discarded, unless
       REQUEST_RECOVERABLE is set. */
    REQUEST_OWNS = 1,
    /* The user gave stop or dump no file, so the files that were named at start are used. */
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
    char *text; /* length bytes; a received text also has a NUL after them */
    size_t length;
    int file; /* only with MESSAGE_FILE and MESSAGE_CALL */
};

/* The functions below set errno on failure. The descriptors that they return are closed on exec. */

int control_socket_listen(const char *path);
int control_socket_connect(const char *path); /* does not wait */

/* Gets the pid, uid and gid of the socket's other end, as seen from this process's namespaces. */
bool control_socket_peer(int fd, struct ucred *peer);

/* Creates an empty memfd that can be sealed. */
int sealed_file_new(void);

/* Seals the memfd once it is filled, so that nobody can change it while the receiver reads it. */
bool sealed_file_seal(int file);

/* Whether file is a sealed memfd. Refuse any other file: reading a pipe or a remote file system could hang.
 */
bool sealed_file_check(int file);

/* Never waits, and raises no SIGPIPE. The caller keeps ownership of the message. */
bool control_socket_send(int fd, const struct message *message);

/* Waits for a message; a timeout of -1 means no limit. Fails with EAGAIN if nothing came in time, and with
 * EPIPE once the other side has hung up. */
bool control_socket_receive(int fd, int timeout_ms, struct message *message);

/* Frees the text and closes the file of a received message. */
void message_clear(struct message *message);
