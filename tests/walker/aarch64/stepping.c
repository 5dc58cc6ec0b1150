/* Only a debugger can step on aarch64. So the handler sets a timer that expires just after it has returned.
 */
#include "tests/walker/stepping.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

const bool stepping_is_exact = false;

static int timer = -1; /* the kernel's id; the stepping thread is always the same */

void stepping_begin(void (*handler)(int number, siginfo_t *info, void *ucontext))
{
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (timer < 0)
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
    raise(SIGPROF);
}

/* The delay adapts to how long a handler takes to return: it grows whenever the thread has not moved. */
void stepping_continue(void *ucontext, bool again)
{
    enum { MIN_DELAY_NS = 500, MAX_DELAY_NS = 1000000 };
    static uintptr_t last_pc;
    static long delay_ns = MIN_DELAY_NS;
    uintptr_t pc = ((ucontext_t *)ucontext)->uc_mcontext.pc;
    if (pc == last_pc && delay_ns < MAX_DELAY_NS)
        delay_ns += delay_ns / 8;
    else if (delay_ns > MIN_DELAY_NS)
        delay_ns -= delay_ns / 64;
    last_pc = pc;
    if (again)
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay_ns}, NULL);
}
