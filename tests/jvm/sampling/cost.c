/* Guards the cost of a pass by counting the system calls of wallprof-ticker. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/jvm/suites.h"

#define INTERVAL_NS (10 * NS_PER_MS)

enum {
    TICKS = 60,
    MAX_CALL_NUMBER = 1024,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

struct calls {
    int total;
    int by_number[MAX_CALL_NUMBER];
};

static pid_t find_ticker(const struct jvm *jvm)
{
    char *path = run("grep -lx wallprof-ticker /proc/%d/task/*/comm", jvm->child.pid);
    return (pid_t)number_after(path, "task/");
}

/* Most machines read the time of day without the kernel, but not all. */
static bool reads_shared_clock(const struct __ptrace_syscall_info *call)
{
    clockid_t clock = (clockid_t)call->entry.args[0];
    return call->entry.nr == SYS_clock_gettime && (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME);
}

/* Lets a stopped thread run until it enters a system call. */
static struct __ptrace_syscall_info next_call(pid_t thread)
{
    struct __ptrace_syscall_info call = {0};
    long signal = 0;
    while (call.op != PTRACE_SYSCALL_INFO_ENTRY) {
        int status;
        ck_assert_int_eq(ptrace(PTRACE_SYSCALL, thread, NULL, signal), 0);
        ck_assert_int_eq(waitpid(thread, &status, __WALL), thread);
        signal = WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status);
        ck_assert_int_gt(ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call), 0);
    }
    return call;
}

static struct calls count_calls(pid_t ticker)
{
    ck_assert_int_eq(ptrace(PTRACE_SEIZE, ticker, NULL, (long)PTRACE_O_TRACESYSGOOD), 0);
    ck_assert_int_eq(ptrace(PTRACE_INTERRUPT, ticker, NULL, NULL), 0);
    ck_assert_int_eq(waitpid(ticker, NULL, __WALL), ticker);
    struct calls calls = {0};
    /* There is at most one pass for each tick, so a slow machine can only lower the count. */
    int64_t end_ns = monotonic_ns() + TICKS * INTERVAL_NS;
    while (monotonic_ns() < end_ns) {
        struct __ptrace_syscall_info call = next_call(ticker);
        if (!reads_shared_clock(&call)) {
            calls.total++;
            calls.by_number[call.entry.nr % MAX_CALL_NUMBER]++;
        }
    }
    ck_assert_int_eq(ptrace(PTRACE_DETACH, ticker, NULL, NULL), 0);
    return calls;
}

static void expect_calls_per_pass(const struct jvm *jvm, double max)
{
    struct calls calls = count_calls(find_ticker(jvm));
    const char *counts = "";
    for (int number = 0; number < MAX_CALL_NUMBER; number++)
        if (calls.by_number[number])
            counts = text_of("%s, %d of number %d", counts, calls.by_number[number], number);
    ck_assert_msg(calls.total <= max * TICKS, "%d system calls in %d ticks%s; %.0f are allowed", calls.total,
                  TICKS, counts, max * TICKS);
}

START_TEST(a_pass_makes_few_system_calls)
{
    const double max_calls_of_idle_pass = 6;
    const double max_calls_per_worker = 0.5; /* its CPU clock, about twice in each wait of 10 ticks */
    const int workers = 50;
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.serve idle 300 0 0");
    attach(jvm, "file=a.collapsed");
    let_time_pass(300 * NS_PER_MS);
    expect_calls_per_pass(jvm, max_calls_of_idle_pass);

    jvm_call(jvm, "Pools.serve busy %d %d 100", workers, workers);
    let_time_pass(300 * NS_PER_MS);
    expect_calls_per_pass(jvm, max_calls_of_idle_pass + max_calls_per_worker * workers);
    attach(jvm, "stop");
    jvm_finish(jvm);
}
END_TEST

Suite *cost_suite(void)
{
    Suite *suite = suite_create("cost");
    add_test(suite, a_pass_makes_few_system_calls);
    return suite;
}
