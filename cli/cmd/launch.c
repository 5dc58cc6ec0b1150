#include "cli/cmd/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/attach/staging_dir.h"
#include "cli/cmd/launch_cleaner.h"
#include "cli/cmd/record_session.h"
#include "cli/cmd/save_profile.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

struct launch {
    const struct arguments *arguments;
    struct staging_dir staging;
    struct session session;
    struct record_session record;
    enum { AWAITS_CONNECTION, AWAITS_START, RECORDING, DONE } phase;
    int status; /* the exit code for the recording, which is used if the JVM's own is 0 */
    pid_t child;
};

/* Returns the index of the word "java", or -1. Other programs may come first, as in `nice java`. */
static int index_of_java(char **program)
{
    for (int i = 0; program[i]; i++)
        if (strcmp(path_base_name(program[i]), "java") == 0)
            return i;
    return -1;
}

/* Returns the -agentpath flag. Anyone can read a command line, so the library's random name protects nothing
 * here. If another user could replace the folder, the path goes through our descriptor of it instead. */
static char *agent_flag(const struct staging_dir *staging)
{
    char *folder = staging_dir_is_exposed(staging) ? text_new("/proc/%d/fd/%d", getpid(), staging->folder)
                                                   : text_new("%s", staging->path);
    char *flag = text_new("-agentpath:%s/%s=" CONTROL_SOCKET_OPTION "%s/" STAGING_DIR_SOCKET, folder,
                          staging->library_name, folder);
    free(folder);
    return flag;
}

static _Noreturn void exec_program(const struct arguments *arguments, char *flag)
{
    size_t count = 1;
    while (arguments->program[count])
        count++;
    size_t before = (size_t)index_of_java(arguments->program) + 1;
    char **words = xcheck(calloc(count + 2, sizeof *words));
    memcpy(words, arguments->program, before * sizeof *words);
    words[before] = flag;
    memcpy(words + before + 1, arguments->program + before, (count - before) * sizeof *words);
    if (arguments_stdout_file(arguments))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    signals_unblock();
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

static void accept_agent(struct launch *launch)
{
    struct error err;
    int64_t deadline_ns = monotonic_ns() + launch->arguments->timeout_ns;
    bool asked = session_accept(&launch->session, launch->staging.listener, deadline_ns, &err);
    if (asked)
        asked = session_request(&launch->session, MESSAGE_REQUEST, REQUEST_OWNS | REQUEST_RECOVERABLE,
                                launch->arguments, &err);
    if (launch->session.jvm.pid == getpid()) /* gVisor reports ourselves as the peer */
        launch->session.jvm.pid = launch->child;
    /* Keep the library, for JVMs that this JVM starts with its own flags. */
    staging_dir_remove_socket(&launch->staging);
    launch->phase = AWAITS_START;
    if (!asked)
        finish(launch, report_error(STATUS_UNREACHABLE, &err));
}

static int report_never_started(void)
{
    struct error err;
    fail(&err, "the JVM did not start, so there is no profile; if it runs as another user, become that user "
               "first, as in `sudo -u app wallprof record -- java ...`");
    return report_error(STATUS_UNREACHABLE, &err);
}

static void receive_start_answer(struct launch *launch)
{
    int status;
    if (session_receive(&launch->session) == SESSION_EVENT_ANSWER)
        status = session_show_answer(&launch->session, launch->arguments, false);
    else
        status = report_never_started();
    launch->phase = RECORDING;
    launch->record = record_session_begin(&launch->session, launch->arguments);
    if (status != STATUS_OK)
        finish(launch, status);
}

static struct wakeup handle_next_event(struct launch *launch, int64_t deadline_ns)
{
    struct wakeup wake = wait_for(launch->session.channel, launch->staging.listener, deadline_ns);
    if (wake.file < 0)
        return wake;
    if (launch->phase == AWAITS_CONNECTION)
        accept_agent(launch);
    else if (launch->phase == AWAITS_START)
        receive_start_answer(launch);
    else if (!record_session_receive(&launch->record))
        finish(launch, record_session_finish(&launch->record));
    return wake;
}

/* Forwards signals and follows the recording until the child exits. Returns the child's exit code. */
static int supervise(struct launch *launch)
{
    int wait_status = 0;
    while (waitpid(launch->child, &wait_status, WNOHANG) == 0) {
        int64_t next_backup_ns = INT64_MAX;
        if (launch->phase == RECORDING)
            next_backup_ns = record_session_back_up(&launch->record);
        struct wakeup wake = handle_next_event(launch, next_backup_ns);
        if (wake.signal && wake.signal != SIGCHLD && !wake.from_terminal)
            kill(launch->child, wake.signal);
    }
    /* Read what the JVM sent before it ended. If the child was a wrapper that left the JVM running, end the
     * recording. */
    if (launch->session.channel >= 0)
        control_socket_send(launch->session.channel, &(struct message){.kind = MESSAGE_STOP});
    int64_t deadline_ns = monotonic_ns() + launch->arguments->timeout_ns;
    while (launch->session.channel >= 0 && monotonic_ns() < deadline_ns)
        handle_next_event(launch, deadline_ns);
    int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : STATUS_SIGNAL + WTERMSIG(wait_status);
    struct error err;
    fail(&err, "timed out: JVM %d outlived the command that launched it, and does not answer",
         launch->session.jvm.pid);
    if (launch->phase == RECORDING)
        launch->status = record_session_abandon(&launch->record, STATUS_UNREACHABLE, &err);
    else if (launch->phase != DONE && code != STATUS_NOT_FOUND && code != STATUS_CANNOT_RUN)
        launch->status = report_never_started();
    return code;
}

static bool spawn(struct launch *launch, struct error *err)
{
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool made = staging_dir_make(&launch->staging, root, launch->arguments->tmpdir, true, err);
    close_file(&root);
    if (!made)
        return false;
    char *flag = agent_flag(&launch->staging);
    launch->child = fork();
    if (launch->child == 0)
        exec_program(launch->arguments, flag);
    free(flag);
    if (launch->child < 0)
        return fail_errno(err, "cannot start a process");
    return true;
}

int run_launch(struct arguments *arguments)
{
    struct error err;
    if (index_of_java(arguments->program) < 0) {
        fail(&err, "there is no `java` in the command after --; start it as usual, and then use `wallprof "
                   "record` with its pid");
        return report_error(STATUS_USAGE, &err);
    }
    signals_block(SIGNALS_WITH_USER);
    struct launch launch = {.arguments = arguments};
    session_init(&launch.session);
    int code;
    struct launch_cleaner cleaner = {.pid = -1, .lifeline = -1};
    if (spawn(&launch, &err)) {
        cleaner = launch_cleaner_start(&launch.staging, launch.child);
        code = supervise(&launch);
    } else {
        code = report_error(STATUS_UNREACHABLE, &err);
    }
    staging_dir_remove(&launch.staging);
    launch_cleaner_stop(&cleaner);
    session_close(&launch.session);
    return code ? code : launch.status;
}
