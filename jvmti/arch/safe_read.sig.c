#include "jvmti/arch/safe_read.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jvmti/arch/arch.h"
#include "jvmti/jvm.h"

static atomic_bool by_system_call;

/* Set by safe_read_init, before any read. */
static sigaction_function *_Atomic installed_with; /* NULL until our handlers are installed */
static struct sigaction jvm_segv;
static struct sigaction jvm_bus;

static bool read_by_system_call(uintptr_t address, void *out, size_t size)
{
    struct iovec to = {out, size};
    struct iovec from = {(void *)address, size};
    return syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L) == (long)size;
}

bool safe_read(uintptr_t address, void *out, size_t size)
{
    if (atomic_load_explicit(&by_system_call, memory_order_relaxed))
        return read_by_system_call(address, out, size);
    return arch_safe_copy(out, address, size);
}

/* The JVM faults on purpose all the time (null checks, safepoints), so any fault outside our copy routine
 * goes straight to the JVM's handler. */
static void on_fault(int number, siginfo_t *info, void *ucontext)
{
    if (info->si_code > 0 && arch_abort_safe_copy(ucontext))
        return;
    const struct sigaction *next = number == SIGSEGV ? &jvm_segv : &jvm_bus;
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN)
        sigaction(number, next, NULL); /* the instruction then faults again, with that action */
    else if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, ucontext);
    else
        next->sa_handler(number);
}

static void install_in_front(sigaction_function *set_action, int number, struct sigaction *next)
{
    set_action(number, NULL, next);
    struct sigaction ours = *next; /* the same mask and flags, which the JVM's handler relies on */
    ours.sa_sigaction = on_fault;
    ours.sa_flags |= SA_SIGINFO;
    set_action(number, &ours, NULL);
}

static bool handler_is_ours(int number)
{
    struct sigaction action;
    return installed_with(number, NULL, &action) == 0 && action.sa_sigaction == on_fault;
}

/* When a library has replaced our handler, we cannot tell whether its handler passes faults on to ours. We
 * cannot install ours in front again either: if it does pass them on, a fault of the JVM's would loop between
 * the two for ever. */
bool jvm_check_fault_handlers(void)
{
    if (!installed_with)
        return true;
    bool are_ours = handler_is_ours(SIGSEGV) && handler_is_ours(SIGBUS);
    if (by_system_call == are_ours)
        by_system_call = !are_ours;
    return are_ours;
}

void safe_read_init(sigaction_function *set_action, bool keep_handlers)
{
    char probe = 0;
    if (installed_with) {
        jvm_check_fault_handlers();
        return;
    }
    by_system_call = keep_handlers && read_by_system_call((uintptr_t)&jvm_segv, &probe, 1);
    if (by_system_call)
        return;
    install_in_front(set_action, SIGSEGV, &jvm_segv);
    install_in_front(set_action, SIGBUS, &jvm_bus);
    installed_with = set_action;
}
