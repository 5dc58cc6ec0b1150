#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"

/* musl's default stack has 128 KB, which is too little for a thread that runs Java code. */
static int create_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    const size_t min_stack_bytes = 2 << 20; /* glibc's default where stacks have no limit */
    pthread_attr_t attributes;
    size_t stack_bytes = 0;
    int code = pthread_attr_init(&attributes);
    if (code != 0)
        return code;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    if (stack_bytes < min_stack_bytes)
        pthread_attr_setstacksize(&attributes, min_stack_bytes);
    code = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return code;
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *err)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE,
                          SIGTRAP}; /* a fault with these blocked kills the process */
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before); /* for the new thread to inherit */
    int code = create_thread(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        errno = code;
        return fail_errno(err, "cannot start a thread");
    }
    pthread_setname_np(*thread, name);
    return true;
}

/* If a tick is merged with the application's timers, or waits until an application thread blocks, the samples
 * are biased towards the moments after those events. So we ask for exact timers and, from Linux 6.12 on, for
 * a short time slice. The slice lets this thread preempt others without getting more CPU time. Neither
 * request needs a privilege. */
void thread_ask_to_wake_on_time(void)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes = {0}; /* sched_setattr(2); libc does not declare it */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.slice_ns = 400 * NS_PER_US; /* enough for most passes, and below the default */
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

void thread_spin(int64_t time_ns)
{
    int64_t end_ns = monotonic_ns() + time_ns;
    while (monotonic_ns() < end_ns)
        continue;
}
