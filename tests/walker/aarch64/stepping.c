/* aarch64 has no trap flag that a program may set. In the JVM's generated code, which is writable, the
 * handler puts a breakpoint wherever the next instruction may be. Elsewhere it sets a timer that expires just
 * after it has returned. */
#include "tests/walker/stepping.h"

#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "jvmti/arch/aarch64/instruction.h"
#include "jvmti/arch/arch.h"
#include "jvmti/hotspot/code_blob.h"

#define BRK 0xd4200000U

static void (*on_step)(int number, siginfo_t *info, void *ucontext);
static pid_t stepper;  /* always the same thread */
static int timer = -1; /* the kernel's id */
static bool was_exact;

static struct breakpoint {
    uint32_t *at;
    uint32_t original;
} breakpoints[2];
static int breakpoint_count;

static void store_instruction(uint32_t *at, uint32_t code)
{
    *at = code;
    __builtin___clear_cache((char *)at, (char *)(at + 1));
}

/* The JVM may have patched the instruction meanwhile. */
static void remove_breakpoints(void)
{
    while (breakpoint_count > 0) {
        const struct breakpoint *breakpoint = &breakpoints[--breakpoint_count];
        if (*breakpoint->at == BRK)
            store_instruction(breakpoint->at, breakpoint->original);
    }
}

/* False if the next instruction may lie outside generated code. */
static bool set_breakpoints(const mcontext_t *context)
{
    uintptr_t pc = context->pc;
    uint32_t code = instruction_at(pc, 0);
    uintptr_t next[2] = {pc + INSTRUCTION_BYTES, branch_target(code, pc)};
    if (branches_by_register(code))
        next[0] = plain_return_address(context->regs[field_rn(code)]);
    else if (is_b(code) || is_bl(code))
        next[0] = next[1];
    int count = next[1] && next[1] != next[0] ? 2 : 1;
    for (int i = 0; i < count; i++)
        if (blob_at(pc).kind == BLOB_NONE || blob_at(next[i]).kind == BLOB_NONE || next[i] == pc)
            return false;
    for (int i = 0; i < count; i++) {
        breakpoints[breakpoint_count++] = (struct breakpoint){(uint32_t *)next[i], *(uint32_t *)next[i]};
        store_instruction((uint32_t *)next[i], BRK);
    }
    return true;
}

/* Another thread that meets a breakpoint tries again until it is gone. */
static void on_signal(int number, siginfo_t *info, void *ucontext)
{
    if (syscall(SYS_gettid) != stepper) {
        sched_yield();
        return;
    }
    was_exact = number == SIGTRAP;
    remove_breakpoints();
    on_step(number, info, ucontext);
}

void stepping_begin(void (*handler)(int number, siginfo_t *info, void *ucontext))
{
    on_step = handler;
    stepper = (pid_t)syscall(SYS_gettid);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaddset(&action.sa_mask, SIGPROF);
    sigaction(SIGPROF, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = stepper;
    if (timer < 0)
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
    raise(SIGPROF);
}

bool stepping_was_exact(void)
{
    return was_exact;
}

/* Adapts to how long a handler takes to return: the delay grows whenever the thread has not moved. */
static long shortest_delay_ns(uintptr_t pc)
{
    enum { MIN_DELAY_NS = 500, MAX_DELAY_NS = 1000000 };
    static uintptr_t last_pc;
    static long delay_ns = MIN_DELAY_NS;
    if (pc == last_pc && delay_ns < MAX_DELAY_NS)
        delay_ns += delay_ns / 8;
    else if (delay_ns > MIN_DELAY_NS)
        delay_ns -= delay_ns / 64;
    last_pc = pc;
    return delay_ns;
}

void stepping_continue(void *ucontext, bool again)
{
    const long longest_step_ns = 2000000; /* an instruction that faults never gets to its breakpoint */
    const mcontext_t *context = &((ucontext_t *)ucontext)->uc_mcontext;
    struct itimerspec delay = {0};
    if (again)
        delay.it_value.tv_nsec = set_breakpoints(context) ? longest_step_ns : shortest_delay_ns(context->pc);
    syscall(SYS_timer_settime, timer, 0, &delay, NULL);
}
