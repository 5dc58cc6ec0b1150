#include "jvmti/arch/x86_64/other_signals.h"

#include <signal.h>

#include "base/syscalls.h"
#include "jvmti/arch/safe_read.h"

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
static uintptr_t address_of_wait_mask(const ucontext_t *context, int32_t call)
{
    const greg_t io_uring_enter_ext_arg = 8;
    const greg_t *registers = context->uc_mcontext.gregs;
    switch (call) {
    case SYS_rt_sigsuspend:
        return (uintptr_t)registers[REG_RDI];
    case SYS_ppoll:
        return (uintptr_t)registers[REG_R10];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return (uintptr_t)registers[REG_R8];
    case SYS_pselect6:
    case SYS_io_pgetevents: /* the argument points to the mask's address and size */
        return registers[REG_R9] ? safe_read_word((uintptr_t)registers[REG_R9]) : 0;
    case SYS_io_uring_enter:
        if (registers[REG_R8] && registers[REG_R10] & io_uring_enter_ext_arg)
            return safe_read_word((uintptr_t)registers[REG_R8]);
        return (uintptr_t)registers[REG_R8];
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
static bool wait_relies_on_unseen_handler(const ucontext_t *context, int32_t call, int own_signal)
{
    uintptr_t address = address_of_wait_mask(context, call);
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

bool other_signal_may_have_interrupted(const ucontext_t *context, int32_t call, int own_signal)
{
    return wait_relies_on_unseen_handler(context, call, own_signal) || another_signal_is_due(context);
}
