#include "cli/util/wait.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

static int signal_file = -1;
static int latest_signal;
static int64_t burst_start_ns; /* when the latest signal came that was not a repeat */
static sigset_t original_mask;

int signals_block(enum signal_set set)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGQUIT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup ignores it */
        sigaddset(&blocked, SIGHUP);
    if (set >= SIGNALS_WITH_CHILD) {
        signal(SIGCHLD, SIG_DFL); /* if SIGCHLD is ignored, none is sent and the child's exit code is lost */
        sigaddset(&blocked, SIGCHLD);
    }
    if (set >= SIGNALS_WITH_USER) {
        sigaddset(&blocked, SIGUSR1);
        sigaddset(&blocked, SIGUSR2);
    }
    signal_file = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, signal_file >= 0 ? &blocked : NULL, &original_mask);
    return signal_file;
}

void signals_unblock(void)
{
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

struct wakeup wait_for(int first, int second, int64_t deadline_ns)
{
    struct pollfd files[] = {{.fd = first, .events = POLLIN},
                             {.fd = second, .events = POLLIN},
                             {.fd = signal_file, .events = POLLIN}};
    int64_t left_ns = deadline_ns - monotonic_ns();
    struct timespec timeout = timespec_of(left_ns > 0 ? left_ns : 0);
    struct wakeup wake = {.file = -1};
    if (ppoll(files, 3, deadline_ns == INT64_MAX ? NULL : &timeout, NULL) <= 0)
        return wake;
    struct signalfd_siginfo info;
    if (files[2].revents && read(signal_file, &info, sizeof info) == sizeof info) {
        wake.is_repeat = latest_signal != 0 && monotonic_ns() - burst_start_ns < NS_PER_S;
        if (!wake.is_repeat)
            burst_start_ns = monotonic_ns();
        wake.signal = (int)info.ssi_signo;
        latest_signal = wake.signal;
        wake.from_terminal = info.ssi_code == SI_KERNEL && wake.signal != SIGHUP;
    } else if (files[0].revents) {
        wake.file = first;
    } else if (files[1].revents) {
        wake.file = second;
    }
    return wake;
}

bool wait_briefly(void)
{
    return wait_for(-1, -1, monotonic_ns() + 3 * NS_PER_MS).signal == 0;
}

int last_signal(void)
{
    return latest_signal;
}
