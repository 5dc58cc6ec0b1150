#include "cli/serve/worker.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/minmax.h"
#include "cli/attach/hotspot_attach.h"
#include "cli/attach/session.h"
#include "cli/cmd/convert.h"
#include "cli/serve/attacher.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "output/format.h"

enum { MAX_BODY_BYTES = 64 << 20 }; /* the most that read_and_close takes */

/* Closes the descriptors that the worker inherited from the server. Otherwise a client's connection would
 * stay open until every later worker has ended. */
static void close_all_but(int link, int attacher)
{
    DIR *files = opendir("/proc/self/fd");
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && file != link && file != attacher && file != dirfd(files))
            close(file);
    }
    if (files)
        closedir(files);
}

/* /proc may hide the JVM from our user, and fail_no_answer would then say that the JVM has exited. */
static void explain_timeout(const struct process *jvm, struct error *err)
{
    if (process_is_stopped(jvm))
        fail_no_answer(jvm, err);
    else
        fail(err,
             "timed out: JVM %d does not answer; it may be frozen or in a long pause, so try a "
             "longer --timeout",
             jvm->pid);
}

/* Waits for the agent's next answer, and translates the outcome into an HTTP status. */
static enum reply_status await_status(struct session *session, int link, int64_t timeout_ns,
                                      struct error *err)
{
    switch (session_await_answer(session, link, monotonic_ns() + timeout_ns)) {
    case AWAIT_CANCELLED:
        return REPLY_BUSY;
    case AWAIT_TIMED_OUT:
        explain_timeout(&session->jvm, err);
        return REPLY_JVM_TOO_SLOW;
    case AWAIT_HUNG_UP:
        fail(err, "JVM %d sent no profile: it has ended, or is out of file descriptors", session->jvm.pid);
        return REPLY_NO_JVM;
    case AWAIT_ANSWERED:
        break;
    }
    fail(err, "%s", session->answer);
    if (session->flags & ANSWER_FAILED)
        return REPLY_BUSY;
    return session->flags & ANSWER_UNMATCHED ? REPLY_UNMATCHED : REPLY_OK;
}

/* The last answer holds the agent's warnings. */
static void log_warnings(const struct session *session)
{
    if (*session->answer)
        log_message("%s", session->answer);
    if (session->flags & ANSWER_EXITING)
        log_message("warning: JVM %d exited during a recording; the profile covers the time until then",
                    session->jvm.pid);
}

static enum reply_status record(struct session *session, const struct arguments *request, int link,
                                int attacher, struct error *err)
{
    enum reply_status status = attacher_request(attacher, link, request, session, err);
    if (status != REPLY_OK)
        return status;
    status = await_status(session, link, request->timeout_ns, err);
    if (status != REPLY_OK)
        return status;
    status = await_status(session, link, request->options.duration_ns + request->timeout_ns, err);
    if (status == REPLY_OK)
        log_warnings(session);
    return status;
}

/* Returns a file in memory with the profile in the request's format, or -1 with err set. */
static int make_body(const struct session *session, const struct arguments *request, struct error *err)
{
    struct conversion conversion;
    if (!conversion_init(&conversion, session->file, request, err))
        return -1;
    int body = sealed_file_new();
    struct rlimit size_limit;
    getrlimit(RLIMIT_FSIZE, &size_limit);
    struct rlimit body_limit = {min_u64(MAX_BODY_BYTES, size_limit.rlim_cur), size_limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &body_limit);
    bool converted = convert(&conversion, request->options.files[0].format, body, err);
    setrlimit(RLIMIT_FSIZE, &size_limit); /* stderr may be a large file */
    if (lseek(body, 0, SEEK_END) >= MAX_BODY_BYTES)
        converted = fail(err, "the profile has more than 64 MB; use format=pprof, or a narrower filter");
    if (!converted)
        close_file(&body);
    else if (*conversion.warning.message)
        log_message("%s", conversion.warning.message);
    return body;
}

/* The body of the worker process. Sends the server one message: the profile, or an answer whose number is the
 * HTTP status. */
static void run_worker(const struct arguments *request, int link, int attacher)
{
    close_all_but(link, attacher);
    signals_block(SIGNALS_TERMINATION);
    struct session session;
    session_init(&session);
    struct error err = {0};
    enum reply_status status = record(&session, request, link, attacher, &err);
    int body = -1;
    if (status == REPLY_OK) {
        body = make_body(&session, request, &err);
        if (body < 0)
            status = REPLY_FAILED;
    }
    if (last_signal()) {
        status = REPLY_BUSY;
        fail(&err, "the server is stopping");
    }
    /* The list of pools may be longer than an error. */
    char *reason = status == REPLY_UNMATCHED ? session.answer : err.message;
    if (status == REPLY_OK) {
        control_socket_send(link, &(struct message){.kind = MESSAGE_FILE, .file = body});
    } else {
        bool sent = send_answer(link, status, reason);
        if (sent && !last_signal())
            log_message("answered %d: %s", (int)status, reason);
    }
    session_close(&session);
}

bool worker_start(struct worker *worker, const struct arguments *request, int attacher, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(err, "cannot make a socket for the recording");
    pid_t pid = fork();
    if (pid == 0) {
        run_worker(request, ends[1], attacher);
        _exit(STATUS_OK);
    }
    close_file(&ends[1]);
    if (pid < 0) {
        close_file(&ends[0]);
        return fail_errno(err, "cannot start a process for the recording");
    }
    *worker = (struct worker){.pid = pid, .link = ends[0], .format = request->options.files[0].format};
    return true;
}

void worker_cancel(const struct worker *worker)
{
    if (worker->pid > 0)
        kill(worker->pid, SIGTERM);
}

static const char *content_type(enum format format)
{
    if (format_table[format].gzip)
        return "application/octet-stream";
    if (format == FORMAT_JSON || format == FORMAT_TRACE)
        return "application/json";
    return format == FORMAT_HTML ? "text/html; charset=utf-8" : "text/plain; charset=utf-8";
}

static void reply(struct http_client *client, struct message *outcome, enum format format)
{
    if (outcome->kind == MESSAGE_ANSWER) {
        client_refuse(client, (enum reply_status)outcome->number, outcome->text);
        return;
    }
    size_t length = 0;
    lseek(outcome->file, 0, SEEK_SET);
    char *body = read_and_close(outcome->file, &length);
    outcome->file = -1;
    if (body)
        client_reply(client, REPLY_OK, content_type(format), body, length);
    else
        client_refuse(client, REPLY_FAILED, "cannot read the converted profile");
}

void worker_finish(struct worker *worker, struct http_client *client)
{
    struct message outcome;
    if (client && control_socket_receive(worker->link, 0, &outcome)) {
        reply(client, &outcome, worker->format);
        message_clear(&outcome);
    } else if (client) {
        client_refuse(client, REPLY_FAILED, "the process that made the recording ended without a profile");
    }
    close_file(&worker->link);
    *worker = (struct worker){0};
}
