#include "cli/cmd/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/attach/staging_dir.h"
#include "cli/cmd/save_profile.h"
#include "cli/cmd/record_session.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

struct launch {
    const struct arguments *arguments;
    struct staging_dir stage;
    struct session session;
    struct record_session record_session;
    enum { AWAITS_CALL, AWAITS_START, RECORDING, DONE } phase;
    int status; /* the profile's */
    pid_t child;
};

/* Others may come first, as in `nice java`. -1 if there is none. */
static int place_of_java(char **program)
{
    for (int i = 0; program[i]; i++)
        if (strcmp(last_part(program[i]), "java") == 0)
            return i;
    return -1;
}

/* Anyone can read a command line, so here the library's name is no secret. Where the folder could be
 * replaced, the path leads through our descriptor of it. */
static char *agent_flag(const struct staging_dir *stage)
{
    char *folder = staging_dir_is_exposed(stage) ? text_new("/proc/%d/fd/%d", getpid(), stage->folder)
                                                 : text_new("%s", stage->path);
    char *flag = text_new("-agentpath:%s/%s=" CONTROL_SOCKET_OPTION "%s/" STAGING_DIR_SOCKET, folder,
                          stage->library_name, folder);
    free(folder);
    return flag;
}

static _Noreturn void become_program(const struct arguments *arguments, char *flag)
{
    size_t count = 1;
    while (arguments->program[count])
        count++;
    size_t before = (size_t)place_of_java(arguments->program) + 1;
    char **words = xcheck(calloc(count + 2, sizeof *words));
    for (size_t i = 0; i < count; i++)
        words[i + (i >= before)] = arguments->program[i];
    words[before] = flag;
    if (arguments_stdout_file(arguments))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    signals_release();
    execvp(arguments->program[0], words);
    int status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    struct error err;
    fail_errno(&err, "cannot run %s", arguments->program[0]);
    _exit(report_error(status, &err));
}

static void finish(struct launch *launch, int status)
{
    close_file(&launch->session.channel);
    launch->phase = DONE;
    launch->status = status;
}

static void take_call(struct launch *launch)
{
    struct error err;
    int64_t deadline_ns = monotonic_ns() + launch->arguments->timeout_ns;
    bool asked = session_accept(&launch->session, launch->stage.listener, deadline_ns, &err) &&
                 session_request(&launch->session, MESSAGE_REQUEST, REQUEST_OWNS | REQUEST_RECOVERABLE,
                                 launch->arguments, &err);
    if (launch->session.jvm.pid == getpid()) /* gVisor does not tell who called */
        launch->session.jvm.pid = launch->child;
    /* The library stays, for JVMs that this one starts with its own flags. */
    staging_dir_remove_socket(&launch->stage);
    launch->phase = AWAITS_START;
    if (!asked)
        finish(launch, report_error(STATUS_UNREACHABLE, &err));
}

static int never_started(void)
{
    struct error err;
    fail(&err, "the JVM did not start, so there is no profile; if it runs as another user, become that user "
               "first, as in `sudo -u app wallprof record -- java ...`");
    return report_error(STATUS_UNREACHABLE, &err);
}

static void take_start(struct launch *launch)
{
    int status = session_take(&launch->session) == SESSION_EVENT_ANSWER
                     ? session_show_answer(&launch->session, launch->arguments, false)
                     : never_started();
    launch->phase = RECORDING;
    launch->record_session = record_session_begin(&launch->session, launch->arguments);
    if (status != STATUS_OK)
        finish(launch, status);
}

static struct wake take_next(struct launch *launch, int64_t deadline_ns)
{
    struct wake wake = wait_for(launch->session.channel, launch->stage.listener, deadline_ns);
    if (wake.file < 0)
        return wake;
    if (launch->phase == AWAITS_CALL)
        take_call(launch);
    else if (launch->phase == AWAITS_START)
        take_start(launch);
    else if (!record_session_take(&launch->record_session))
        finish(launch, record_session_conclude(&launch->record_session));
    return wake;
}

/* Returns the child's exit code. */
static int attend(struct launch *launch)
{
    int outcome = 0;
    while (waitpid(launch->child, &outcome, WNOHANG) == 0) {
        struct wake wake = take_next(
            launch, launch->phase == RECORDING ? record_session_back_up(&launch->record_session) : INT64_MAX);
        if (wake.signal && wake.signal != SIGCHLD && !wake.from_terminal)
            kill(launch->child, wake.signal);
    }
    /* What the JVM sent before it ended is still to be read. If the child left it running, end its recording.
     */
    if (launch->session.channel >= 0)
        control_socket_send(launch->session.channel, &(struct message){.kind = MESSAGE_STOP});
    int64_t deadline_ns = monotonic_ns() + launch->arguments->timeout_ns;
    while (launch->session.channel >= 0 && monotonic_ns() < deadline_ns)
        take_next(launch, deadline_ns);
    int code = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : STATUS_SIGNAL + WTERMSIG(outcome);
    struct error err;
    fail(&err, "timed out: JVM %d outlived the command that launched it, and does not answer",
         launch->session.jvm.pid);
    if (launch->phase == RECORDING)
        launch->status = record_session_abandon(&launch->record_session, STATUS_UNREACHABLE, &err);
    else if (launch->phase != DONE && code != STATUS_NOT_FOUND && code != STATUS_CANNOT_RUN)
        launch->status = never_started();
    return code;
}

static bool spawn(struct launch *launch, struct error *err)
{
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool staged = staging_dir_make(&launch->stage, root, launch->arguments->tmpdir, true, err);
    close_file(&root);
    if (!staged)
        return false;
    char *flag = agent_flag(&launch->stage);
    if ((launch->child = fork()) == 0)
        become_program(launch->arguments, flag);
    free(flag);
    return launch->child > 0 || fail_errno(err, "cannot start a process");
}

int run_launch(struct arguments *arguments)
{
    struct error err;
    if (place_of_java(arguments->program) < 0) {
        fail(&err, "there is no `java` in the command after --; start it as usual, and then use `wallprof "
                   "record` with its pid");
        return report_error(STATUS_USAGE, &err);
    }
    signals_hold(true);
    struct launch launch = {.arguments = arguments};
    session_init(&launch.session);
    int code = spawn(&launch, &err) ? attend(&launch) : report_error(STATUS_UNREACHABLE, &err);
    staging_dir_remove(&launch.stage);
    session_close(&launch.session);
    return code ? code : launch.status;
}
