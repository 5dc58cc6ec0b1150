/* Which system call is restarted, for each shape of the code around it. That code is never run. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/syscalls.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/arch/x86_64/syscall_number.h"
#include "jvmti/jvm.h"
#include "tests/unit/support/suites.h"

bool safe_read(uintptr_t address, void *out, size_t size)
{
    struct iovec to = {out, size};
    struct iovec from = {(void *)address, size};
    return syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L) == (long)size;
}

/* Each label is the return address of the instruction before it. */
__asm__(".pushsection .text\n"
        "   .fill 64, 1, 0x90\n"
        "   mov $7, %eax;  xor %esi, %esi;  syscall\n"
        "after_constant: ret\n"
        "   mov $3, %eax;  syscall\n"
        "after_close: ret\n"
        "   mov $7, %eax;  add %ebx, %eax;  syscall\n"
        "after_sum: ret\n"
        "   mov $7, %eax;  cpuid;  syscall\n"
        "after_unknown: ret\n"
        "   movabs $0x7b8000000, %rbx;  syscall\n" /* ends in bytes that look like a mov to eax */
        "after_lookalike: ret\n"
        "1: mov %ebx, %eax;  syscall\n"
        "after_saved_register: jmp 1b\n"
        "   mov $7, %eax\n"
        "2: syscall\n"
        "after_join: mov $35, %eax;  jmp 2b\n"
        "   mov 8(%rsp), %rax;  mov %rdi, (%rsp);  syscall\n"
        "after_slot: ret\n"
        "   mov 8(%rsp), %rax;  mov %rdi, 8(%rsp);  syscall\n"
        "after_overwritten_slot: ret\n"
        "   .fill 2048, 1, 0x90\n"
        "generic_call: mov %rdi, %rax;  mov %rsi, %rdi;  syscall\n"
        "in_generic_call: ret\n"
        "   .fill 2048, 1, 0x90\n"
        "   mov $202, %edi;  call generic_call\n"
        "caller_with_constant: ret\n"
        "   mov 8(%rsp), %rdi;  push %r9;  call generic_call\n"
        "caller_with_slot: ret\n"
        "   mov $7, %edi;  je 3f;  mov $35, %edi\n"
        "3: call generic_call\n"
        "caller_with_choice: ret\n"
        "   mov $7, %edi;  call wrapper\n"
        "caller_of_wrapper: ret\n"
        "   mov $7, %edi;  call wrapper_with_choice\n"
        "caller_of_wrapper_with_choice: ret\n"
        "   mov $35, %edi;  mov %bx, 6(%rsp);  imul %rbx;  vzeroupper;  call *%r12\n"
        "caller_by_pointer: ret\n"
        "   mov $35, %edi;  call *%rbx\n"
        "caller_by_other_pointer: ret\n"
        "wrapper: mov $232, %edi;  jmp generic_call\n"
        "wrapper_with_choice: je 4f;  mov $232, %edi\n"
        "4: jmp generic_call\n"
        "   .fill 64, 1, 0x90\n"
        ".popsection\n");
extern const char generic_call[], caller_by_pointer[], caller_by_other_pointer[], after_constant[],
    after_close[], after_sum[], after_unknown[], after_lookalike[], after_saved_register[], after_join[],
    after_slot[], after_overwritten_slot[], in_generic_call[], caller_with_constant[], caller_with_slot[],
    caller_with_choice[], caller_of_wrapper[], caller_of_wrapper_with_choice[];

enum { NOT_RESTARTED = -EINTR };

static const struct code_case {
    const char *pc;
    const char *return_pc;
    int number;
} CASES[] = {
    {after_constant, NULL, SYS_poll},
    {after_close, NULL, NOT_RESTARTED},
    {after_sum, NULL, NOT_RESTARTED},
    {after_unknown, NULL, NOT_RESTARTED},
    {after_lookalike, NULL, NOT_RESTARTED},
    {after_saved_register, NULL, SYS_select},
    {after_join, NULL, NOT_RESTARTED},
    {after_slot, NULL, SYS_ppoll},
    {after_overwritten_slot, NULL, NOT_RESTARTED},
    {in_generic_call, caller_with_constant, SYS_futex},
    {in_generic_call, caller_with_slot, SYS_recvfrom},
    {in_generic_call, caller_with_choice, NOT_RESTARTED},
    {in_generic_call, caller_of_wrapper, SYS_epoll_wait},
    {in_generic_call, caller_of_wrapper_with_choice, NOT_RESTARTED},
    {in_generic_call, caller_by_pointer, SYS_nanosleep},
    {in_generic_call, caller_by_other_pointer, NOT_RESTARTED},
    {in_generic_call, after_constant, NOT_RESTARTED},
};

/* Returns rax after the handler. */
static greg_t interrupt(const struct code_case *code_case)
{
    uintptr_t stack[] = {(uintptr_t)code_case->return_pc, SYS_ppoll, SYS_pause, SYS_recvfrom, SYS_pause};
    ucontext_t context = {0};
    greg_t *registers = context.uc_mcontext.gregs;
    registers[REG_RIP] = registers[REG_RCX] = (greg_t)code_case->pc;
    registers[REG_RSP] = (greg_t)stack;
    registers[REG_RAX] = -EINTR;
    registers[REG_RBX] = SYS_select;
    registers[REG_R12] = (greg_t)generic_call;
    registers[REG_RDI] = SYS_pause;
    jvm_restart_system_call(&context, SIGRTMIN);
    ck_assert_int_eq((greg_t)code_case->pc - registers[REG_RIP], registers[REG_RAX] == NOT_RESTARTED ? 0 : 2);
    return registers[REG_RAX];
}

START_TEST(a_call_is_restarted_only_if_its_number_is_certain)
{
    ck_assert_int_eq(interrupt(&CASES[_i]), CASES[_i].number);
}
END_TEST

START_TEST(a_call_that_another_signal_interrupts_too_is_not_restarted)
{
    sigset_t other;
    sigemptyset(&other);
    sigaddset(&other, SIGURG);
    pthread_sigmask(SIG_BLOCK, &other, NULL); /* as in the handler */
    raise(SIGURG);
    ck_assert_int_eq(interrupt(&CASES[0]), NOT_RESTARTED);
    pthread_sigmask(SIG_UNBLOCK, &other, NULL);
}
END_TEST

static void do_nothing(int signal)
{
    (void)signal;
}

static const struct masked_wait {
    int number;
    int mask_register;
    bool is_indirect;
    greg_t r10;
} MASKED_WAITS[] = {
    {SYS_rt_sigsuspend, REG_RDI, false, 0}, {SYS_ppoll, REG_R10, false, 0},
    {SYS_epoll_pwait, REG_R8, false, 0},    {SYS_epoll_pwait2, REG_R8, false, 0},
    {SYS_pselect6, REG_R9, true, 0},        {SYS_io_pgetevents, REG_R9, true, 0},
    {SYS_io_uring_enter, REG_R8, false, 1}, {SYS_io_uring_enter, REG_R8, true, 9},
};

/* The thread blocks the signal, which has a handler. The wait sets wait_mask. */
static bool is_restarted(const struct masked_wait *wait, int signal, bool blocks_ours, uint64_t wait_mask)
{
    struct sigaction action = {.sa_handler = do_nothing};
    struct sigaction earlier;
    if (blocks_ours)
        sigfillset(&action.sa_mask);
    sigaction(signal, &action, &earlier);
    const uint64_t *mask = &wait_mask;
    ucontext_t context = {0};
    greg_t *registers = context.uc_mcontext.gregs;
    sigaddset(&context.uc_sigmask, signal);
    registers[REG_RIP] = registers[REG_RCX] = (greg_t)after_saved_register;
    registers[REG_RAX] = -EINTR;
    registers[REG_RBX] = wait->number;
    registers[REG_R10] = wait->r10;
    registers[wait->mask_register] = wait->is_indirect ? (greg_t)&mask : (greg_t)mask;
    bool restarted = jvm_restart_system_call(&context, SIGRTMIN);
    sigaction(signal, &earlier, NULL);
    return restarted;
}

START_TEST(a_wait_that_unblocks_a_signal_keeps_an_eintr_that_may_be_from_it)
{
    const struct masked_wait *wait = &MASKED_WAITS[_i];
    ck_assert(!is_restarted(wait, SIGURG, true, 0));
    ck_assert(is_restarted(wait, SIGURG, false, 0));
    ck_assert(is_restarted(wait, SIGURG, true, 1U << (SIGURG - 1)));
    ck_assert(is_restarted(wait, SIGQUIT, true, 0));
}
END_TEST

/* A copy of glibc's syscall(2) at that offset in a page. */
static uint8_t *copy_of_syscall(size_t offset)
{
    static const uint8_t CODE[] = {0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0x48, 0x89, 0xd6,
                                   0x48, 0x89, 0xca, 0x4d, 0x89, 0xc2, 0x4d, 0x89, 0xc8,
                                   0x4c, 0x8b, 0x4c, 0x24, 0x08, 0x0f, 0x05, 0xc3};
    uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page + offset, CODE, sizeof CODE);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    return page + offset;
}

/* One store can replace the instruction, which is 18 bytes in, only if it lies within 16 aligned bytes. */
START_TEST(syscall_works_as_before_once_it_keeps_its_number)
{
    uint8_t *code = copy_of_syscall((size_t)_i);
    uintptr_t pc = (uintptr_t)code + 25;
    syscall_number_keep(pc);
    ck_assert_int_eq(syscall_number_can_be_kept(pc), (_i + 18) % 16 > 11);

    long (*call)(long, long, long, long, long, long, long) = NULL;
    memcpy((void *)&call, (void *)&code, sizeof code);
    ck_assert_int_eq(call(SYS_getpid, 0, 0, 0, 0, 0, 0), getpid());
    const long unaligned_offset = 1; /* the last argument, which the replaced instruction loads */
    ck_assert_int_eq(call(SYS_mmap, 0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, unaligned_offset), -EINVAL);
    ck_assert_int_gt(call(SYS_mmap, 0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0);

    const int32_t before_the_change[] = {SYS_poll, 0};
    ck_assert_int_eq(syscall_number_read(pc, (uintptr_t)(before_the_change + 2)), -1);
}
END_TEST

static Suite *restart_suite(void)
{
    Suite *suite = suite_create("restart");
    TCase *all = tcase_create("restart");
    tcase_add_loop_test(all, a_call_is_restarted_only_if_its_number_is_certain, 0,
                        sizeof CASES / sizeof *CASES);
    tcase_add_test(all, a_call_that_another_signal_interrupts_too_is_not_restarted);
    tcase_add_loop_test(all, a_wait_that_unblocks_a_signal_keeps_an_eintr_that_may_be_from_it, 0,
                        sizeof MASKED_WAITS / sizeof *MASKED_WAITS);
    tcase_add_loop_test(all, syscall_works_as_before_once_it_keeps_its_number, 0, 16);
    suite_add_tcase(suite, all);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(restart_suite);
}
