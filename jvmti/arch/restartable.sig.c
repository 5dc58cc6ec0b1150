#include "jvmti/arch/restartable.h"

#include <signal.h>

#include "base/syscalls.h"
#include "jvmti/arch/safe_read.h"

/* The calls that read or write fail in that way on a socket with a timeout. */
bool is_restartable(int32_t number)
{
    /* clang-format off */
    static const int32_t WAITS[] = {
#ifdef SYS_poll /* newer processors have only the successors of these */
        SYS_poll, SYS_select, SYS_epoll_wait, SYS_pause,
#endif
        SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_nanosleep, SYS_futex,
        SYS_clock_nanosleep, SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_accept, SYS_accept4, SYS_connect,
        SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_write, SYS_writev, SYS_sendto,
        SYS_sendmsg, SYS_sendmmsg, SYS_sendfile, SYS_splice, SYS_semop, SYS_semtimedop, SYS_msgrcv,
        SYS_msgsnd, SYS_io_getevents, SYS_io_pgetevents, SYS_io_uring_enter};
    /* clang-format on */
    for (size_t i = 0; i < sizeof WAITS / sizeof *WAITS; i++)
        if (WAITS[i] == number)
            return true;
    return false;
}

/* Whether another signal is delivered as soon as this handler returns. */
static bool another_signal_is_due(const ucontext_t *context)
{
    sigset_t pending;
    if (sigpending(&pending) != 0)
        return true;
    for (int number = 1; number < _NSIG; number++)
        if (sigismember(&pending, number) == 1 && sigismember(&context->uc_sigmask, number) == 0)
            return true;
    return false;
}

/* The address of the signal mask that the call sets for as long as it waits, or 0 if it sets none. */
static uintptr_t address_of_wait_mask(const struct system_call *call)
{
    const uintptr_t io_uring_enter_ext_arg = 8;
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return arguments[0];
    case SYS_ppoll:
        return arguments[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return arguments[4];
    case SYS_pselect6:
    case SYS_io_pgetevents: /* the argument points to the mask's address and size */
        return arguments[5] ? safe_read_word(arguments[5]) : 0;
    case SYS_io_uring_enter:
        if (arguments[4] && arguments[3] & io_uring_enter_ext_arg)
            return safe_read_word(arguments[4]);
        return arguments[4];
    default:
        return 0;
    }
}

static bool handler_blocks(int number, int own_signal)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return false;
    return sigismember(&action.sa_mask, own_signal) == 1;
}

/* A handler that blocks our signal runs to its end before ours begins, and leaves no trace in the context.
 *
 * For most waits that does no harm: after a restart, all is as if that signal had come just before the call,
 * which a program must expect anyway. But a wait such as ppoll or sigsuspend can unblock a signal for only as
 * long as it waits. The program then relies on the EINTR, and might wait for ever without it. */
static bool wait_relies_on_unseen_handler(const ucontext_t *context, const struct system_call *call,
                                          int own_signal)
{
    uintptr_t address = address_of_wait_mask(call);
    if (!address)
        return false;
    uint64_t wait_mask = safe_read_word(address);
    for (int number = 1; number < _NSIG; number++) {
        /* HotSpot blocks SIGQUIT in all Java threads, and handles it for itself. */
        if (number == SIGQUIT || number == own_signal || wait_mask >> (number - 1) & 1)
            continue;
        if (sigismember(&context->uc_sigmask, number) == 1 && handler_blocks(number, own_signal))
            return true;
    }
    return false;
}

bool other_signal_may_have_interrupted(const ucontext_t *context, const struct system_call *call,
                                       int own_signal)
{
    return wait_relies_on_unseen_handler(context, call, own_signal) || another_signal_is_due(context);
}
