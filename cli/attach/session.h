/* A connection to the agent in a JVM: attaching, sending a request and receiving the answers. */
#pragma once

#include "base/control_socket.h"
#include "cli/args/arguments.h"
#include "cli/attach/process.h"

struct session {
    struct process jvm;
    int channel;
    int file;             /* the latest sealed file that the agent has sent, or -1 */
    int64_t file_ns;      /* when that file came, on the monotonic clock */
    uint32_t flags;       /* the answer_flags of the latest answer */
    char *answer;         /* the text of the latest answer, safe to print */
    bool has_shown_pools; /* an answer that was shown listed them */
};

void session_init(struct session *session);
void session_close(struct session *session);

/* Loads the agent into the JVM that arguments names, and accepts the agent's connection. Leaves no file
 * behind. */
bool session_attach(struct session *session, const struct arguments *arguments, struct error *err);

/* Accepts a connection on listener, and checks the agent's version. If session->jvm.pid is set, the peer must
 * be that process. Otherwise it is set to the peer's pid. */
bool session_accept(struct session *session, int listener, int64_t deadline_ns, struct error *err);

/* Sends the request in arguments. */
bool session_request(struct session *session, enum message_kind kind, uint32_t flags,
                     const struct arguments *arguments, struct error *err);

enum session_event { SESSION_EVENT_FILE, SESSION_EVENT_NO_FILE, SESSION_EVENT_ANSWER, SESSION_EVENT_HANGUP };

/* Receives one message. Call it when the channel can be read. After a hangup, the channel is -1. */
enum session_event session_receive(struct session *session);

enum await_result { AWAIT_ANSWERED, AWAIT_CANCELLED, AWAIT_TIMED_OUT, AWAIT_HUNG_UP };

/* Receives messages until an answer comes. A signal cancels the wait. So does cancel_fd, which may be -1,
 * when it can be read. */
enum await_result session_await_answer(struct session *session, int cancel_fd, int64_t deadline_ns);

/* Like session_await_answer, but returns false, with err set, if no answer came. */
bool session_expect_answer(struct session *session, int64_t deadline_ns, struct error *err);

/* Attaches, sends a request and waits for its answer, which may be a refusal. Returns an exit code, and
 * prints an error unless that is STATUS_OK. */
int session_ask(struct session *session, enum message_kind kind, uint32_t flags,
                const struct arguments *arguments);

/* Prints the latest answer: to the --reply file, or on stdout if is_data, or else as a message. Returns the
 * exit code that the answer stands for. */
int session_show_answer(struct session *session, const struct arguments *arguments, bool is_data);
