#include "jvmti/arch/safe_read.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jvmti/arch/arch.h"
#include "jvmti/jvm.h"

/* A library, such as another profiler, may put its own fault handler in front of ours, and we cannot tell
 * whether it passes our faults on. So we put a further handler in front of that. Each such layer is a
 * function of its own, with its own next handler, since the library's may lead back to our earlier layer. */
enum { MAX_LAYERS = 4 };

struct fault_chain {
    int layers;                        /* how many have been installed */
    struct sigaction next[MAX_LAYERS]; /* what each layer replaced; next[0] leads to the JVM */
};

static struct fault_chain segv_chain;
static struct fault_chain bus_chain;
static atomic_bool by_system_call;
static sigaction_function *_Atomic installed_with; /* NULL until safe_read_init has installed our handlers */

static struct fault_chain *chain_of(int number)
{
    return number == SIGSEGV ? &segv_chain : &bus_chain;
}

static bool read_by_system_call(uintptr_t address, void *out, size_t size)
{
    struct iovec to = {out, size};
    struct iovec from = {(void *)address, size};
    long copied = syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L);
    atomic_thread_fence(memory_order_acquire); /* as in arch_safe_copy; a system call is no barrier */
    return copied == (long)size;
}

bool safe_read(uintptr_t address, void *out, size_t size)
{
    if (atomic_load_explicit(&by_system_call, memory_order_relaxed))
        return read_by_system_call(address, out, size);
    return arch_safe_copy(out, address, size);
}

/* The JVM faults on purpose all the time (null checks, safepoints), so any fault outside our copy routine
 * goes straight to the next handler. */
static void on_fault(int layer, int number, siginfo_t *info, void *ucontext)
{
    if (info->si_code > 0 && arch_abort_safe_copy(ucontext))
        return;
    /* A library that installs its handler twice may pass a fault back to a layer that it came from. The
     * kernel leaves si_errno 0, so we note the last layer there, and end such a loop by going to the JVM. */
    if (info->si_errno > 0 && layer >= info->si_errno)
        layer = 0;
    info->si_errno = layer;
    const struct sigaction *next = &chain_of(number)->next[layer];
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN)
        sigaction(number, next, NULL); /* the instruction then faults again, with that action */
    else if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, ucontext);
    else
        next->sa_handler(number);
}

#define DEFINE_LAYER(layer)                                                   \
    static void on_fault_##layer(int number, siginfo_t *info, void *ucontext) \
    {                                                                         \
        on_fault(layer, number, info, ucontext);                              \
    }
DEFINE_LAYER(0)
DEFINE_LAYER(1)
DEFINE_LAYER(2)
DEFINE_LAYER(3)

static void (*const layer_handlers[MAX_LAYERS])(int, siginfo_t *, void *) = {on_fault_0, on_fault_1,
                                                                             on_fault_2, on_fault_3};

/* Installs a new layer unless one of ours is in front already. False if no layer is left. */
static bool keep_in_front(sigaction_function *set_action, int number)
{
    struct fault_chain *chain = chain_of(number);
    struct sigaction action;
    if (set_action(number, NULL, &action) != 0)
        return false;
    for (int layer = 0; layer < chain->layers; layer++)
        if (action.sa_sigaction == layer_handlers[layer])
            return true;
    if (chain->layers == MAX_LAYERS)
        return false;
    int layer = chain->layers++;
    chain->next[layer] = action; /* before the layer can run; the call below corrects it after a race */
    action.sa_sigaction = layer_handlers[layer];
    action.sa_flags |= SA_SIGINFO; /* otherwise the same mask and flags, which the next handler relies on */
    return set_action(number, &action, &chain->next[layer]) == 0;
}

bool jvm_check_fault_handlers(void)
{
    static atomic_flag is_checking = ATOMIC_FLAG_INIT;
    if (!installed_with)
        return true;
    if (atomic_flag_test_and_set(&is_checking))
        return !by_system_call;
    bool are_ours = keep_in_front(installed_with, SIGSEGV) && keep_in_front(installed_with, SIGBUS);
    if (by_system_call == are_ours)
        by_system_call = !are_ours;
    atomic_flag_clear(&is_checking);
    return are_ours;
}

void safe_read_init(sigaction_function *set_action, bool keep_handlers)
{
    char probe = 0;
    if (!installed_with) {
        by_system_call = keep_handlers && read_by_system_call((uintptr_t)&segv_chain, &probe, 1);
        if (by_system_call)
            return;
        installed_with = set_action;
    }
    jvm_check_fault_handlers();
}
