#include "cli/util/wait.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

static int signals = -1;
static int latest;
static int64_t first_ns; /* of the latest signal that was no repeat */
static sigset_t first_mask;

void signals_hold(bool as_parent)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGQUIT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* it is, under nohup */
        sigaddset(&held, SIGHUP);
    if (as_parent) {
        signal(SIGCHLD, SIG_DFL); /* if it is ignored, the exit code is lost */
        sigaddset(&held, SIGCHLD);
        sigaddset(&held, SIGUSR1);
        sigaddset(&held, SIGUSR2);
    }
    signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&held, SIGPIPE); /* these two become errors of the write */
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, signals >= 0 ? &held : NULL, &first_mask);
}

void signals_release(void)
{
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
}

struct wake wait_for(int first, int second, int64_t deadline_ns)
{
    struct pollfd files[] = {{first, POLLIN, 0}, {second, POLLIN, 0}, {signals, POLLIN, 0}};
    int64_t left_ns = deadline_ns - monotonic_ns();
    struct timespec patience = timespec_of(left_ns > 0 ? left_ns : 0);
    struct wake wake = {.file = -1};
    if (ppoll(files, 3, deadline_ns == INT64_MAX ? NULL : &patience, NULL) <= 0)
        return wake;
    struct signalfd_siginfo info;
    if (files[2].revents && read(signals, &info, sizeof info) == sizeof info) {
        wake.is_repeat = latest != 0 && monotonic_ns() - first_ns < NS_PER_S;
        if (!wake.is_repeat)
            first_ns = monotonic_ns();
        wake.signal = latest = (int)info.ssi_signo;
        wake.from_terminal = info.ssi_code == SI_KERNEL && wake.signal != SIGHUP;
    } else {
        wake.file = files[0].revents ? first : files[1].revents ? second : -1;
    }
    return wake;
}

bool wait_a_moment(void)
{
    return wait_for(-1, -1, monotonic_ns() + 3 * NS_PER_MS).signal == 0;
}

int last_signal(void)
{
    return latest;
}
