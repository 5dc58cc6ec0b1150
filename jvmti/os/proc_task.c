#include "jvmti/os/proc_task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

int64_t proc_task_cpu_ns(pid_t tid)
{
    /* The clock id as pthread_getcpuclockid builds it: the tid, then the bits for "per thread" and
     * "scheduler's clock". */
    return clock_ns((clockid_t)(~(unsigned)tid << 3 | 4 | 2));
}

bool proc_task_read(pid_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, size - 1);
    close(file);
    if (length > 0)
        text[length - 1] = '\0'; /* replaces the newline */
    return length > 0;
}

/* The state follows the thread's name, which is in parentheses and may hold any character (proc(5)). */
bool proc_task_is_runnable(pid_t tid)
{
    char line[64];
    if (!proc_task_read(tid, "stat", line, sizeof line))
        return false;
    const char *name_end = strrchr(line, ')');
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

bool jvm_is_runnable(const struct jvm_thread *thread)
{
    return proc_task_is_runnable(thread->tid);
}

/* The line is "running", or numbers of which the last two are sp and pc (proc(5)). */
enum jvm_walk_result proc_task_blocked_at(pid_t tid, struct unwind_regs *at)
{
    char line[256];
    if (!proc_task_read(tid, "syscall", line, sizeof line))
        return errno == ENOENT || errno == ESRCH ? JVM_ENDED : JVM_UNWALKABLE;
    char *pc = strrchr(line, ' ');
    char *sp = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (!sp)
        return JVM_RUNNING;
    *at = (struct unwind_regs){.pc = strtoul(pc, NULL, 16), .sp = strtoul(sp, NULL, 16)};
    return JVM_STACK;
}

static uint64_t number_after(const char *text, const char *label, int base)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

bool proc_task_has_left_wait(struct jvm_thread *thread)
{
    /* A woken thread needs a few microseconds to leave its system call. A signal in that time could turn an
     * expired poll into EINTR, or meet the EINTR of another signal, and we would restart the whole wait. */
    const int64_t leaving_ns = 20 * NS_PER_US;
    char status[8192];
    int64_t cpu_ns = proc_task_cpu_ns(thread->tid);
    if (!proc_task_read(thread->tid, "status", status, sizeof status))
        return false;
    uint64_t sleeps = number_after(status, "\nvoluntary_ctxt_switches:", 10);
    if (sleeps != thread->sleeps)
        thread->cpu_ns = cpu_ns;
    thread->sleeps = sleeps;
    thread->blocked_signals = number_after(status, "\nSigBlk:", 16);
    while (cpu_ns - thread->cpu_ns < leaving_ns) {
        int64_t earlier_ns = cpu_ns;
        cpu_ns = proc_task_cpu_ns(thread->tid);
        if (cpu_ns <= earlier_ns) /* the thread is not on a CPU, or has ended */
            return false;
    }
    return true;
}

/* The line is the time on a CPU, the time in a run queue and a count (sched-stats.rst). A kernel that keeps
 * no such figures has no file, or gives zeros. */
bool jvm_cpu_times(pid_t tid, struct jvm_cpu_times *times)
{
    char line[96];
    if (!proc_task_read(tid, "schedstat", line, sizeof line))
        return false;
    char *rest = NULL;
    times->ran_ns = strtoll(line, &rest, 10);
    times->queued_ns = strtoll(rest, NULL, 10);
    return times->ran_ns > 0;
}

bool proc_task_check_kernel(struct error *err)
{
    pid_t self = (pid_t)syscall(SYS_gettid);
    char line[256];
    int64_t before_ns = proc_task_cpu_ns(self);
    if (!proc_task_read(self, "syscall", line, sizeof line))
        return fail_errno(err, "native needs to read /proc/self/task/%d/syscall", self);
    if (proc_task_cpu_ns(self) == before_ns)
        return fail(err, "native needs CPU clocks finer than this kernel's");
    return true;
}
