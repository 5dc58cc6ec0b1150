/* Steps by the processor's trap flag. */
#include "tests/walker/stepping.h"

#include <stddef.h>
#include <ucontext.h>

void stepping_begin(void (*handler)(int number, siginfo_t *info, void *ucontext))
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGTRAP);
}

bool stepping_was_exact(void)
{
    return true;
}

void stepping_continue(void *ucontext, bool again)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &((ucontext_t *)ucontext)->uc_mcontext.gregs[REG_EFL];
    *flags = again ? *flags | trap_flag : *flags & ~trap_flag;
}
