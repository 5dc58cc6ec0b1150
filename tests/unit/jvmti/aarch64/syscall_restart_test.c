/* Which system call is restarted, and with which first argument: for shapes of code that is never run, and
 * for the waits of the C library. */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"
#include "jvmti/arch/aarch64/instruction.h"
#include "jvmti/arch/arch.h"
#include "jvmti/jvm.h"
#include "tests/unit/support/suites.h"

bool safe_read(uintptr_t address, void *out, size_t size)
{
    return arch_safe_copy(out, address, size);
}

static void on_fault(int number, siginfo_t *info, void *ucontext)
{
    (void)info;
    if (!arch_abort_safe_copy(ucontext))
        signal(number, SIG_DFL);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
}

static void survive_faults(void)
{
    handle(SIGSEGV, on_fault);
}

/* Each label is the address after an svc. */
__asm__(".pushsection .text\n"
        "ret;  mov x0, #7;  mov x8, #73;  svc #0;  after_constant:\n"
        "ret;  sxtw x0, w19;  cbz x1, 1f;  svc #0;  1: after_saved_register:\n"
        "ret;  mov x20, x0;  svc #0;  after_copy:\n"
        "ret;  ldp x1, x0, [sp];  svc #0;  after_slot:\n"
        "ret;  add x3, sp, #8;  mov x0, x3;  mov x3, #0;  svc #0;  after_two_steps:\n"
        "ret;  ldr x0, [sp, #8];  str xzr, [sp, #8];  svc #0;  after_changed_slot:\n"
        "ret;  mov x0, x19;  ldr x19, [x1];  svc #0;  after_changed_register:\n"
        "ret;  cbz x1, 1f;  mov x0, x19;  1: svc #0;  after_join:\n"
        "ret;  mov x0, x19;  bl .+8;  svc #0;  after_call:\n"
        "ret;  mul x0, x19, x20;  svc #0;  after_arithmetic:\n"
        "ret\n"
        ".popsection\n");
#define HIDDEN __attribute__((visibility("hidden")))
extern HIDDEN const char after_constant[], after_saved_register[], after_copy[], after_slot[],
    after_two_steps[], after_changed_slot[], after_changed_register[], after_join[], after_call[],
    after_arithmetic[];

static const uintptr_t STACK[] = {100, 101};
#define NOT_RESTARTED ((uintptr_t)-EINTR)

static const struct shape {
    const char *pc;
    uintptr_t argument;
} SHAPES[] = {
    {after_constant, 7},
    {after_saved_register, (uintptr_t)-6},
    {after_copy, 20},
    {after_slot, 101},
    {after_two_steps, (uintptr_t)&STACK[1]},
    {after_changed_slot, NOT_RESTARTED},
    {after_changed_register, NOT_RESTARTED},
    {after_join, NOT_RESTARTED},
    {after_call, NOT_RESTARTED},
    {after_arithmetic, NOT_RESTARTED},
};

START_TEST(a_call_is_restarted_only_if_its_first_argument_is_certain)
{
    const struct shape *shape = &SHAPES[_i];
    ucontext_t context = {
        .uc_mcontext = {.pc = (uintptr_t)shape->pc,
                        .sp = (uintptr_t)STACK,
                        .regs = {[0] = NOT_RESTARTED, [8] = SYS_ppoll, [19] = 0xfffffffa, 20}}};
    bool restarted = jvm_restart_system_call(&context, SIGALRM);
    ck_assert_int_eq(restarted, shape->argument != NOT_RESTARTED);
    ck_assert_uint_eq(context.uc_mcontext.regs[0], shape->argument);
    ck_assert_uint_eq(context.uc_mcontext.pc, (uintptr_t)shape->pc - (restarted ? INSTRUCTION_BYTES : 0));
}
END_TEST

enum { WAIT_MS = 50 };

/* Each wait returns 0 after a timeout, or else errno. */
static int outcome_of(long result)
{
    return result == 0 || errno == EAGAIN || errno == ETIMEDOUT ? 0 : errno;
}

static int quiet_socket(void)
{
    int sockets[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets);
    struct timeval timeout = {.tv_usec = WAIT_MS * 1000L};
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    return sockets[0];
}

static int in_poll(void)
{
    return outcome_of(poll(&(struct pollfd){.fd = quiet_socket(), .events = POLLIN}, 1, WAIT_MS));
}

static int in_select(void)
{
    return outcome_of(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = WAIT_MS * 1000L}));
}

static int in_epoll_wait(void)
{
    return outcome_of(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, WAIT_MS));
}

static int in_nanosleep(void)
{
    return outcome_of(nanosleep(&(struct timespec){.tv_nsec = WAIT_MS * NS_PER_MS}, NULL));
}

static int in_recv(void)
{
    return outcome_of(recv(quiet_socket(), &(char){0}, 1, 0));
}

static int in_sem_timedwait(void)
{
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    struct timespec end = timespec_of(clock_ns(CLOCK_REALTIME) + WAIT_MS * NS_PER_MS);
    return outcome_of(sem_timedwait(&semaphore, &end));
}

static __attribute__((noinline)) int in_syscall(void)
{
    struct timespec timeout = {.tv_nsec = WAIT_MS * NS_PER_MS};
    return outcome_of(syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &timeout, NULL, 0));
}

static int (*const WAITS[])(void) = {in_poll, in_select,        in_epoll_wait, in_nanosleep,
                                     in_recv, in_sem_timedwait, in_syscall};

static mcontext_t waiting_at;
static uintptr_t leaf, recovered_lr;
static void (*on_wait)(void *ucontext);
static volatile sig_atomic_t has_met_wait;

static void on_alarm(int number, siginfo_t *info, void *ucontext)
{
    (void)number, (void)info;
    if (has_met_wait || !arch_was_in_system_call(ucontext))
        return;
    has_met_wait = true;
    waiting_at = ((ucontext_t *)ucontext)->uc_mcontext;
    on_wait(ucontext);
}

static void *do_nothing(void *argument)
{
    return argument;
}

/* Repeats a wait until a signal has met it. glibc makes its calls in another way once there is a thread. */
static int wait_for_signal(int (*wait)(void), void (*action)(void *ucontext))
{
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
    handle(SIGALRM, on_alarm);
    on_wait = action;
    int outcome = 0;
    for (has_met_wait = false; !has_met_wait;) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = WAIT_MS * 1000L / 5}, NULL);
        outcome = wait();
    }
    return outcome;
}

static void restart(void *ucontext)
{
    jvm_restart_system_call(ucontext, SIGALRM);
}

/* As the sampler does, which knows only pc and sp. */
static void prepare(void *ucontext)
{
    (void)ucontext;
    arch_prepare_restart(waiting_at.pc, waiting_at.sp);
}

START_TEST(a_wait_is_restarted_once_the_sampler_has_seen_one)
{
    wait_for_signal(WAITS[_i], prepare);
    ck_assert_int_eq(wait_for_signal(WAITS[_i], restart), 0);
}
END_TEST

START_TEST(a_wait_is_restarted_once_a_signal_has_met_one)
{
    wait_for_signal(WAITS[_i], restart);
    ck_assert_int_eq(wait_for_signal(WAITS[_i], restart), 0);
}
END_TEST

static void recover(void *ucontext)
{
    (void)ucontext;
    recovered_lr = arch_recover_link_register(leaf, waiting_at.sp);
}

START_TEST(the_caller_of_a_leaf_is_found_from_sp_alone)
{
    leaf = (uintptr_t)syscall;
    while (!has_met_wait) {
        on_wait = recover;
        handle(SIGALRM, on_alarm);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = WAIT_MS * 1000L / 5}, NULL);
        in_syscall(); /* called directly, since only such a call tells its target */
    }
    ck_assert_uint_eq(recovered_lr, waiting_at.regs[LR]);
}
END_TEST

/* A thread's stack may be mapped just below a library. */
START_TEST(the_caller_of_a_leaf_is_found_in_code_next_to_the_stack)
{
    const uint32_t skip_one_with_bl = 0x94000002, save_fp_and_lr = 0xa9bf7bfd, ret = 0xd65f03c0;
    struct {
        uintptr_t stack[2];
        uint32_t outer[2], caller[3], leaf[1];
    } memory = {
        .outer = {skip_one_with_bl, ret}, .caller = {save_fp_and_lr, skip_one_with_bl, ret}, .leaf = {ret}};
    memory.stack[1] = (uintptr_t)&memory.outer[1];
    ck_assert_uint_eq(arch_recover_link_register((uintptr_t)memory.leaf, (uintptr_t)memory.stack),
                      (uintptr_t)&memory.caller[2]);
}
END_TEST

static Suite *restart_suite(void)
{
    enum { WAIT_COUNT = sizeof WAITS / sizeof *WAITS };
    Suite *suite = suite_create("restart");
    TCase *all = tcase_create("restart");
    tcase_add_checked_fixture(all, survive_faults, NULL);
    tcase_add_loop_test(all, a_call_is_restarted_only_if_its_first_argument_is_certain, 0,
                        sizeof SHAPES / sizeof *SHAPES);
    tcase_add_loop_test(all, a_wait_is_restarted_once_the_sampler_has_seen_one, 0, WAIT_COUNT);
    tcase_add_loop_test(all, a_wait_is_restarted_once_a_signal_has_met_one, 0, WAIT_COUNT);
    tcase_add_test(all, the_caller_of_a_leaf_is_found_from_sp_alone);
    tcase_add_test(all, the_caller_of_a_leaf_is_found_in_code_next_to_the_stack);
    suite_add_tcase(suite, all);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(restart_suite);
}
