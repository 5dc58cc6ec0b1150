/* One request to the agent in a JVM, and what comes back. */
#pragma once

#include "base/control_socket.h"
#include "cli/args/arguments.h"
#include "cli/attach/process.h"

struct session {
    struct process jvm;
    int channel;
    int file;        /* the latest that the agent has sent, or -1; sealed */
    int64_t file_ns; /* when it came, on the monotonic clock */
    uint32_t flags;  /* the answer_flags of the latest answer, */
    char *answer;    /* and its lines, fit for a terminal */
};

void session_init(struct session *session);
void session_close(struct session *session);

/* Loads the agent into the JVM that arguments names, and takes its call. Leaves no file behind. */
bool session_attach(struct session *session, const struct arguments *arguments, struct error *err);

/* Takes a call that waits on listener, and checks the agent's version. Unless session->jvm.pid is 0, the
 * caller must be that process; if it is 0, it becomes the caller's. */
bool session_accept(struct session *session, int listener, int64_t deadline_ns, struct error *err);

/* Sends the options of arguments. */
bool session_request(struct session *session, enum message_kind kind, uint32_t flags,
                     const struct arguments *arguments, struct error *err);

enum session_event { SESSION_EVENT_FILE, SESSION_EVENT_NO_FILE, SESSION_EVENT_ANSWER, SESSION_EVENT_HANGUP };

/* Takes one message, once the channel can be read. After a hangup, the channel is -1. */
enum session_event session_take(struct session *session);

/* Attaches, sends a request and waits for its answer, which may be a refusal. Returns a status, after a
 * message unless it is STATUS_OK. */
int session_ask(struct session *session, enum message_kind kind, uint32_t flags,
                const struct arguments *arguments);

/* Shows the latest answer: as data on stdout, or as a message. Returns the status that it stands for. */
int session_show_answer(const struct session *session, const struct arguments *arguments, bool is_data);
