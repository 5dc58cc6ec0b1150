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
#include "filter/pool_counts.h"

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
    bool same = greeting.kind == MESSAGE_GREETING && greeting.number == CONTROL_PROTOCOL_VERSION;
    if (!same)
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

static enum load_result load_once(struct session *session, const struct staging_dir *staging,
                                  const char *library, bool force, int64_t deadline_ns, struct error *err)
{
    int connection = attach_connect(&session->jvm, force, deadline_ns, err);
    if (connection < 0)
        return LOAD_FAILED;
    char *options = text_new(CONTROL_SOCKET_OPTION "%s/" STAGING_DIR_SOCKET, staging->path);
    enum load_result result = LOAD_FAILED;
    if (attach_load(connection, library, options, err)) {
        struct wakeup wake = wait_for(staging->listener, connection, deadline_ns);
        if (wake.file == staging->listener) {
            if (session_accept(session, staging->listener, deadline_ns, err))
                result = LOAD_DONE;
        } else if (wake.file == connection) {
            bool too_early = false;
            attach_read_failure(connection, &session->jvm, &too_early, err);
            result = too_early ? LOAD_TOO_EARLY : LOAD_REFUSED;
        } else if (wake.signal) {
            fail(err, "interrupted");
        } else {
            fail_no_answer(&session->jvm, err);
        }
    }
    free(options);
    close_file(&connection);
    return result;
}

static enum load_result load_library(struct session *session, const struct staging_dir *staging,
                                     const char *library, bool force, int64_t deadline_ns, struct error *err)
{
    for (;;) {
        enum load_result result = load_once(session, staging, library, force, deadline_ns, err);
        if (result != LOAD_TOO_EARLY)
            return result;
        if (monotonic_ns() > deadline_ns || !wait_briefly())
            return LOAD_FAILED;
    }
}

/* The name by which the JVM's dlopen finds the agent if that is loaded already, or NULL. glibc goes by the
 * bare soname, whatever path the agent came from. musl needs the file itself. The caller frees the name.
 *
 * We cannot see whether a restricted JVM has a copy, and it would keep every further copy for good. So for
 * such a JVM the soname is tried first, and then the path. */
static char *name_of_loaded_agent(const struct process *jvm)
{
    if (!jvm->has_agent && !jvm->is_restricted)
        return NULL;
    if (!jvm->is_musl)
        return text_new("libwallprof.so");
    int file = process_find_agent_file(jvm);
    return file < 0 ? NULL : text_new("/proc/self/fd/%d", file);
}

static bool load_agent(struct session *session, const struct staging_dir *staging, const char *loaded,
                       bool force, int64_t deadline_ns, struct error *err)
{
    enum load_result result = LOAD_REFUSED;
    if (loaded)
        result = load_library(session, staging, loaded, force, deadline_ns, err);
    if (staging->library_name && result == LOAD_REFUSED) {
        char *path = text_new("%s/%s", staging->path, staging->library_name);
        result = load_library(session, staging, path, force, deadline_ns, err);
        free(path);
    }
    return result == LOAD_DONE;
}

bool session_attach(struct session *session, const struct arguments *arguments, struct error *err)
{
    struct process *jvm = &session->jvm;
    if (!discover_target(arguments->target, jvm, err))
        return false;
    char *loaded = name_of_loaded_agent(jvm);
    if (!credentials_assume(jvm->user, jvm->group, err)) {
        free(loaded);
        return false;
    }
    struct staging_dir staging;
    bool brings_agent = !loaded || jvm->is_restricted;
    bool attached = staging_dir_make(&staging, jvm->root, arguments->tmpdir, brings_agent, err);
    if (attached)
        attached = load_agent(session, &staging, loaded, arguments->force,
                              monotonic_ns() + arguments->timeout_ns, err);
    free(loaded);
    staging_dir_remove(&staging);
    credentials_restore();
    return attached;
}

bool session_request(struct session *session, enum message_kind kind, uint32_t flags,
                     const struct arguments *arguments, struct error *err)
{
    struct message request = {
        .kind = kind, .number = flags, .text = arguments->list, .length = arguments->list_length, .file = -1};
    if (!control_socket_send(session->channel, &request))
        return fail_errno(err, "cannot send the request to the agent");
    return true;
}

enum session_event session_receive(struct session *session)
{
    struct message message;
    enum session_event event = SESSION_EVENT_HANGUP;
    bool received = control_socket_receive(session->channel, 0, &message);
    if (received && message.kind == MESSAGE_FILE && sealed_file_check(message.file)) {
        close_file(&session->file);
        session->file = message.file;
        session->file_ns = monotonic_ns();
        message.file = -1;
        event = SESSION_EVENT_FILE;
    } else if (received && message.kind == MESSAGE_NO_BACKUP) {
        event = SESSION_EVENT_NO_FILE;
    } else if (received && message.kind == MESSAGE_ANSWER) {
        free(session->answer);
        session->answer = text_printable_lines(xcheck(text_from_java(message.text, message.length)));
        session->flags = message.number;
        event = SESSION_EVENT_ANSWER;
    } else {
        close_file(&session->channel);
    }
    message_clear(&message);
    return event;
}

enum await_result session_await_answer(struct session *session, int cancel_fd, int64_t deadline_ns)
{
    for (;;) {
        struct wakeup wake = wait_for(cancel_fd, session->channel, deadline_ns);
        if (wake.signal)
            return AWAIT_CANCELLED;
        if (wake.file < 0)
            return AWAIT_TIMED_OUT;
        if (wake.file == cancel_fd)
            return AWAIT_CANCELLED;
        enum session_event event = session_receive(session);
        if (event == SESSION_EVENT_ANSWER)
            return AWAIT_ANSWERED;
        if (event == SESSION_EVENT_HANGUP)
            return AWAIT_HUNG_UP;
    }
}

bool session_expect_answer(struct session *session, int64_t deadline_ns, struct error *err)
{
    switch (session_await_answer(session, -1, deadline_ns)) {
    case AWAIT_ANSWERED:
        return true;
    case AWAIT_CANCELLED:
        return fail(err, "interrupted");
    case AWAIT_TIMED_OUT:
        return fail_no_answer(&session->jvm, err);
    default:
        return fail(err, "JVM %d exited before it answered", session->jvm.pid);
    }
}

int session_ask(struct session *session, enum message_kind kind, uint32_t flags,
                const struct arguments *arguments)
{
    struct error err;
    bool ok = session_attach(session, arguments, &err);
    if (ok)
        ok = session_request(session, kind, flags, arguments, &err);
    if (ok)
        ok = session_expect_answer(session, monotonic_ns() + arguments->timeout_ns, &err);
    if (ok)
        return STATUS_OK;
    return report_error(last_signal() ? STATUS_SIGNAL + last_signal() : STATUS_UNREACHABLE, &err);
}

int session_show_answer(struct session *session, const struct arguments *arguments, bool is_data)
{
    /* If no thread matches, the agent lists the pools at the start of a recording, and again at its end. */
    drop_repeated_pool_lists(session->answer, &session->has_shown_pools);
    bool failed = session->flags & ANSWER_FAILED;
    FILE *out = arguments->reply;
    if (!out && is_data && !failed)
        out = stdout;
    if (*session->answer && out)
        fprintf(out, "%s\n", session->answer);
    else if (*session->answer)
        log_message("%s", session->answer);
    if (failed)
        return STATUS_FAILED;
    return session->flags & ANSWER_UNMATCHED ? STATUS_UNMATCHED : STATUS_OK;
}
