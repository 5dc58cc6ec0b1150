#include "cli/cmd/launch_cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/attach/process.h"
#include "cli/util/util.h"

/* Signals stay blocked, as in the command, so that one which is sent to a whole service ends the program
 * first. */
static _Noreturn void clean_up_after(struct staging_dir *staging, pid_t pid, int lifeline)
{
    setsid(); /* to outlive a SIGKILL for the process group */
    struct process program;
    process_open(&program, pid, &(struct error){0}); /* its end can be seen even if this fails */
    /* A reader of the command's output must not wait for us, nor the JVM for our copy of the listener. */
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        close(file);
    close_file(&staging->listener);

    char byte = 0;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
    staging_dir_remove_socket(staging);
    const struct timespec pause = timespec_of(100 * NS_PER_MS);
    while (!process_has_ended(&program))
        nanosleep(&pause, NULL);
    staging_dir_remove(staging);
    _exit(0);
}

struct launch_cleaner launch_cleaner_start(struct staging_dir *staging, pid_t program)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct launch_cleaner){.pid = -1, .lifeline = -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        clean_up_after(staging, program, ends[0]);
    }
    close(ends[0]);
    return (struct launch_cleaner){.pid = pid, .lifeline = ends[1]};
}

void launch_cleaner_stop(struct launch_cleaner *cleaner)
{
    if (cleaner->pid > 0) {
        kill(cleaner->pid, SIGKILL);
        waitpid(cleaner->pid, NULL, 0);
    }
    close_file(&cleaner->lifeline);
}
