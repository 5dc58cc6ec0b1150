#include "cli/attach/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/attach/credentials.h"
#include "cli/attach/discover.h"
#include "cli/attach/hotspot_attach.h"
#include "cli/attach/staging_dir.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

void session_init(struct session *session)
{
    *session = (struct session){.jvm = {.folder = -1, .root = -1}, .channel = -1, .file = -1};
}

void session_close(struct session *session)
{
    process_close(&session->jvm);
    close_file(&session->channel);
    close_file(&session->file);
    free(session->answer);
    session->answer = NULL;
}

static bool check_greeting(struct session *session, int64_t deadline_ns, struct error *err)
{
    struct message greeting;
    int64_t left_ms = (deadline_ns - monotonic_ns()) / NS_PER_MS;
    if (!control_socket_receive(session->channel, left_ms > 1000 ? (int)left_ms : 1000, &greeting))
        return fail_errno(err, "the agent in JVM %d did not greet", session->jvm.pid);
    char *version = text_for_terminal(greeting.text);
    bool same = (greeting.kind == MESSAGE_GREETING && greeting.number == CONTROL_PROTOCOL_VERSION) ||
                fail(err,
                     "JVM %d has an agent of another version: %.40s (channel %u), while this command "
                     "is " WALLPROF_VERSION " (channel %d); use that version's command, or restart the JVM",
                     session->jvm.pid, version, greeting.number, CONTROL_PROTOCOL_VERSION);
    free(version);
    message_clear(&greeting);
    return same;
}

bool session_accept(struct session *session, int listener, int64_t deadline_ns, struct error *err)
{
    struct ucred peer;
    session->channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (session->channel < 0 || !control_socket_peer(session->channel, &peer))
        return fail_errno(err, "cannot take the agent's call");
    if (peer.uid != geteuid() || (session->jvm.pid && !process_is_peer(&session->jvm, &peer)))
        return fail(err, "process %d of user %u called instead of the JVM", peer.pid, peer.uid);
    if (!session->jvm.pid)
        session->jvm.pid = peer.pid;
    return check_greeting(session, deadline_ns, err);
}

enum load_result { LOAD_DONE, LOAD_REFUSED /* by the JVM */, LOAD_TOO_EARLY, LOAD_FAILED };

static enum load_result load_once(struct session *session, const struct staging_dir *stage,
                                  const char *library, bool force, int64_t deadline_ns, struct error *err)
{
    int connection = attach_connect(&session->jvm, force, deadline_ns, err);
    if (connection < 0)
        return LOAD_FAILED;
    char *options = text_new(CONTROL_SOCKET_OPTION "%s/" STAGING_DIR_SOCKET, stage->path);
    enum load_result result = LOAD_FAILED;
    if (attach_load(connection, library, options, err)) {
        struct wake wake = wait_for(stage->listener, connection, deadline_ns);
        if (wake.file == stage->listener) {
            result = session_accept(session, stage->listener, deadline_ns, err) ? LOAD_DONE : LOAD_FAILED;
        } else if (wake.file == connection) {
            bool too_early = false;
            attach_explain(connection, &session->jvm, &too_early, err);
            result = too_early ? LOAD_TOO_EARLY : LOAD_REFUSED;
        } else if (wake.signal) {
            fail(err, "interrupted");
        } else {
            fail_silent(&session->jvm, err);
        }
    }
    free(options);
    close_file(&connection);
    return result;
}

static enum load_result load_library(struct session *session, const struct staging_dir *stage,
                                     const char *library, bool force, int64_t deadline_ns, struct error *err)
{
    for (;;) {
        enum load_result result = load_once(session, stage, library, force, deadline_ns, err);
        if (result != LOAD_TOO_EARLY)
            return result;
        if (monotonic_ns() > deadline_ns || !wait_a_moment())
            return LOAD_FAILED;
    }
}

/* The loader matches a bare soname with the copy that it has, wherever that came from. A restricted JVM does
 * not show whether it has one, and would keep each further copy for good, so the soname is tried first. */
static bool load_agent(struct session *session, const struct staging_dir *stage, bool force,
                       int64_t deadline_ns, struct error *err)
{
    enum load_result result = LOAD_REFUSED;
    if (!stage->library_name || session->jvm.is_restricted)
        result = load_library(session, stage, "libwallprof.so", force, deadline_ns, err);
    if (stage->library_name && result == LOAD_REFUSED) {
        char *path = text_new("%s/%s", stage->path, stage->library_name);
        result = load_library(session, stage, path, force, deadline_ns, err);
        free(path);
    }
    return result == LOAD_DONE;
}

bool session_attach(struct session *session, const struct arguments *arguments, struct error *err)
{
    struct process *jvm = &session->jvm;
    if (!find_target(arguments->target, jvm, err) || !guest_enter(jvm->user, jvm->group, err))
        return false;
    struct staging_dir stage;
    bool attached =
        staging_dir_make(&stage, jvm->root, arguments->tmpdir, !jvm->has_agent, err) &&
        load_agent(session, &stage, arguments->force, monotonic_ns() + arguments->timeout_ns, err);
    staging_dir_remove(&stage);
    guest_leave();
    return attached;
}

bool session_request(struct session *session, enum message_kind kind, uint32_t flags,
                     const struct arguments *arguments, struct error *err)
{
    struct message request = {kind, flags, arguments->list, arguments->list_length, -1};
    return control_socket_send(session->channel, &request) ||
           fail_errno(err, "cannot send the request to the agent");
}

enum session_event session_take(struct session *session)
{
    struct message message;
    enum session_event news = SESSION_EVENT_HANGUP;
    bool received = control_socket_receive(session->channel, 0, &message);
    if (received && message.kind == MESSAGE_FILE && sealed_file_check(message.file)) {
        close_file(&session->file);
        session->file = message.file;
        session->file_ns = monotonic_ns();
        message.file = -1;
        news = SESSION_EVENT_FILE;
    } else if (received && message.kind == MESSAGE_NO_BACKUP) {
        news = SESSION_EVENT_NO_FILE;
    } else if (received && message.kind == MESSAGE_ANSWER) {
        free(session->answer);
        session->answer = text_printable_lines(xcheck(text_from_java(message.text, message.length)));
        session->flags = message.number;
        news = SESSION_EVENT_ANSWER;
    } else {
        close_file(&session->channel);
    }
    message_clear(&message);
    return news;
}

static bool await_answer(struct session *session, int64_t deadline_ns, struct error *err)
{
    for (;;) {
        struct wake wake = wait_for(session->channel, -1, deadline_ns);
        if (wake.file < 0)
            return wake.signal ? fail(err, "interrupted") : fail_silent(&session->jvm, err);
        enum session_event news = session_take(session);
        if (news != SESSION_EVENT_FILE)
            return news == SESSION_EVENT_ANSWER ||
                   fail(err, "JVM %d exited before it answered", session->jvm.pid);
    }
}

int session_ask(struct session *session, enum message_kind kind, uint32_t flags,
                const struct arguments *arguments)
{
    struct error err;
    if (session_attach(session, arguments, &err) && session_request(session, kind, flags, arguments, &err) &&
        await_answer(session, monotonic_ns() + arguments->timeout_ns, &err))
        return STATUS_OK;
    return report_error(last_signal() ? STATUS_SIGNAL + last_signal() : STATUS_UNREACHABLE, &err);
}

int session_show_answer(const struct session *session, const struct arguments *arguments, bool is_data)
{
    bool failed = session->flags & ANSWER_FAILED;
    FILE *out = arguments->reply ? arguments->reply : is_data && !failed ? stdout : NULL;
    if (*session->answer && out)
        fprintf(out, "%s\n", session->answer);
    else if (*session->answer)
        log_message("%s", session->answer);
    if (failed)
        return STATUS_FAILED;
    return session->flags & ANSWER_UNMATCHED ? STATUS_UNMATCHED : STATUS_OK;
}
