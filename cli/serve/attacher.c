#include "cli/serve/attacher.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/attach/hotspot_attach.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

#define JVM_CHECK_NS (250 * NS_PER_MS)

struct attacher {
    const struct arguments *arguments;
    const struct process *jvm;
    int socket;
    struct session agent; /* its channel is -1 while there is no connection */
    bool has_passed_signal;
    bool has_reported_exit;
};

bool send_answer(int channel, uint32_t number, char *text)
{
    struct message answer = {
        .kind = MESSAGE_ANSWER, .number = number, .text = text, .length = strlen(text), .file = -1};
    return control_socket_send(channel, &answer);
}

/* Asks the agent to keep the connection open, so that one attach serves all later recordings. */
static bool ask_to_stay(struct session *agent, int64_t deadline_ns, struct error *err)
{
    static char options[] = "start"; /* makes the agent get ready to record */
    struct message request = {.kind = MESSAGE_STAY, .text = options, .length = sizeof options, .file = -1};
    if (!control_socket_send(agent->channel, &request))
        return fail_errno(err, "cannot send the request to the agent");
    if (!session_expect_answer(agent, deadline_ns, err))
        return false;
    if (agent->flags & ANSWER_FAILED)
        return fail(err, "%s", agent->answer);
    return true;
}

static void disconnect(struct attacher *attacher)
{
    session_close(&attacher->agent);
    session_init(&attacher->agent);
}

static enum reply_status connect_if_needed(struct attacher *attacher, struct error *err)
{
    if (attacher->agent.channel >= 0)
        return REPLY_OK;
    if (attacher->jvm &&
        process_has_ended(attacher->jvm)) { /* its pid may belong to another process by now */
        fail(err, "JVM %d has exited", attacher->jvm->pid);
        return REPLY_NO_JVM;
    }
    int64_t timeout_ns = attacher->arguments->timeout_ns;
    int64_t deadline_ns = monotonic_ns() + timeout_ns;
    if (session_attach(&attacher->agent, attacher->arguments, err) &&
        ask_to_stay(&attacher->agent, monotonic_ns() + timeout_ns, err))
        return REPLY_OK;
    bool was_refused = attacher->agent.flags & ANSWER_FAILED;
    disconnect(attacher);
    if (last_signal())
        fail(err, "the server is stopping");
    if (last_signal() || was_refused)
        return REPLY_BUSY;
    return monotonic_ns() < deadline_ns ? REPLY_NO_JVM : REPLY_JVM_TOO_SLOW;
}

/* Passes a worker's channel to the agent. The worker's first message comes from the attacher: a greeting
 * whose number is the JVM's pid or, from take_calls, an answer whose number is the HTTP status of a failure.
 */
static void pass_to_agent(const struct attacher *attacher, int channel)
{
    const struct session *agent = &attacher->agent;
    control_socket_send(channel,
                        &(struct message){.kind = MESSAGE_GREETING, .number = (uint32_t)agent->jvm.pid});
    bool sent = control_socket_send(agent->channel, &(struct message){.kind = MESSAGE_CALL, .file = channel});
    if (sent || errno == EPIPE)
        return;
    struct error err; /* the socket is full of calls that the JVM has not read */
    fail_no_answer(&agent->jvm, &err);
    send_answer(channel, ANSWER_FAILED, err.message);
}

/* Handles the workers that wait. If the attach fails, all workers that called meanwhile get that failure, so
 * that they do not wait for one timeout each. Returns false once the server has ended. */
static bool take_calls(struct attacher *attacher)
{
    struct message call;
    if (!control_socket_receive(attacher->socket, 0, &call))
        return errno != EPIPE;
    struct error err;
    enum reply_status status = connect_if_needed(attacher, &err);
    do {
        if (status == REPLY_OK)
            pass_to_agent(attacher, call.file);
        else
            send_answer(call.file, status, err.message);
        message_clear(&call);
    } while (status != REPLY_OK && control_socket_receive(attacher->socket, 0, &call));
    return true;
}

static void end_server_if_due(struct attacher *attacher)
{
    if (last_signal() && !attacher->has_passed_signal) {
        attacher->has_passed_signal = true;
        control_socket_send(attacher->socket, &(struct message){.kind = MESSAGE_STOP, .number = STATUS_OK});
    }
    if (attacher->jvm && !attacher->has_reported_exit && process_has_ended(attacher->jvm)) {
        attacher->has_reported_exit = true;
        log_message("JVM %d has exited", attacher->jvm->pid);
        control_socket_send(attacher->socket,
                            &(struct message){.kind = MESSAGE_STOP, .number = STATUS_JVM_ENDED});
    }
}

int attacher_run(const struct arguments *arguments, const struct process *jvm, int socket, pid_t server)
{
    struct attacher attacher = {.arguments = arguments, .jvm = jvm, .socket = socket};
    session_init(&attacher.agent);
    for (;;) {
        int connection = attacher.agent.channel;
        struct wakeup wake = wait_for(connection, socket, jvm ? monotonic_ns() + JVM_CHECK_NS : INT64_MAX);
        if (wake.file == socket && !take_calls(&attacher))
            break;
        if (connection >= 0 && wake.file == connection) /* the agent sends nothing more, so it has hung up */
            disconnect(&attacher);
        end_server_if_due(&attacher);
    }
    session_close(&attacher.agent);
    int wait_status = 0;
    waitpid(server, &wait_status, 0);
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    struct error err;
    fail(&err, "the process that serves HTTP was killed by signal %d", WTERMSIG(wait_status));
    return report_error(STATUS_FAILED, &err);
}

/* Writes the request into the channel before the agent gets the channel, so the agent never waits for it. */
static bool send_call(int attacher, const struct arguments *request, struct session *session,
                      struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(err, "cannot make a socket for the recording");
    session->channel = ends[0];
    bool sent = session_request(session, MESSAGE_REQUEST, REQUEST_OWNS, request, err);
    if (sent && !control_socket_send(attacher, &(struct message){.kind = MESSAGE_CALL, .file = ends[1]}))
        sent = fail_errno(err, "cannot pass the request on to the JVM");
    close_file(&ends[1]);
    return sent;
}

enum reply_status attacher_request(int attacher, int cancel, const struct arguments *request,
                                   struct session *session, struct error *err)
{
    bool sent = send_call(attacher, request, session, err);
    close_file(&attacher);
    if (!sent)
        return REPLY_BUSY;
    struct wakeup wake = wait_for(cancel, session->channel, INT64_MAX); /* the attacher has the timeout */
    struct message reply;
    if (wake.file != session->channel || !control_socket_receive(session->channel, 0, &reply)) {
        fail(err, "the server is stopping");
        return REPLY_BUSY;
    }
    enum reply_status status = REPLY_OK;
    if (reply.kind == MESSAGE_GREETING) {
        session->jvm.pid = (pid_t)reply.number;
        char *path = text_new("/proc/%d", session->jvm.pid); /* only to explain a timeout */
        session->jvm.folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        free(path);
    } else {
        status = (enum reply_status)reply.number;
        fail(err, "%s", reply.text);
    }
    message_clear(&reply);
    return status;
}
