/* From each instruction of a function, the simulator must find the caller's sp, fp and return address. The
 * function is really run up to that instruction, where a breakpoint stops it. */
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "jvmti/arch/aarch64/simulator.h"
#include "tests/unit/support/suites.h"

/* The ways in which HotSpot's code builds frames and saves registers. hint #25 and #29 sign and check lr. */
__asm__(".pushsection .rodata\n"
        ".p2align 2\n"
        "shapes_begin:\n"
        "   hint #25;  sub sp, sp, #48;  stp x29, x30, [sp, #32];  mov x29, #1;  mov x30, #2\n"
        "   mov x9, #3;  1: cbz x9, 2f;  sub x9, x9, #1;  b 1b\n"
        "2: stp x29, x30, [sp, #-16]!;  mov x29, sp;  str x0, [sp, #-16]!;  stp q0, q1, [sp, #-32]!\n"
        "   mov x8, #-32;  sub sp, sp, #32;  st1 {v0.1d-v3.1d}, [sp], x8;  st1 {v4.1d-v7.1d}, [sp]\n"
        "   ld1 {v4.1d-v7.1d}, [sp], #32;  ld1 {v0.1d-v3.1d}, [sp], #32\n"
        "   ldp q0, q1, [sp], #32;  ldr x0, [sp], #16;  ldp x29, x30, [sp], #16\n"
        "   mov x8, #0x1230;  sub sp, sp, x8;  adr x30, 3f;  b 4f;  brk #1\n"
        "3: add sp, sp, #0x1000;  add sp, sp, #0x230\n"
        "   ldp x29, x30, [sp, #32];  add sp, sp, #48;  hint #29;  ret\n"
        "shapes_end:\n"
        "4: ret\n"
        ".popsection\n");
extern __attribute__((visibility("hidden"))) const uint32_t shapes_begin[], shapes_end[];

static sigjmp_buf stopped;
static struct cpu at_breakpoint;
static enum flow flow;
static uint32_t *code;
static size_t bytes;

static void on_breakpoint(int number, siginfo_t *info, void *ucontext)
{
    (void)number, (void)info;
    memcpy(code, shapes_begin, bytes);
    at_breakpoint = cpu_from_context(ucontext);
    flow = cpu_run(&at_breakpoint, 100);
    siglongjmp(stopped, 1);
}

/* False if the function never gets to that instruction. */
static __attribute__((noinline)) bool run_to(size_t index)
{
    const uint32_t brk = 0xd4200000;
    memcpy(code, shapes_begin, bytes);
    code[index] = brk;
    __builtin___clear_cache((char *)code, (char *)code + bytes);
    if (sigsetjmp(stopped, 1))
        return true;
    ((void (*)(void))code)();
    return false;
}

START_TEST(each_instruction_leads_to_the_same_caller)
{
    size_t count = (size_t)(shapes_end - shapes_begin);
    bytes = (count + 1) * sizeof *code;
    code = mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO}, NULL);
    ck_assert(run_to(0));
    struct cpu caller = at_breakpoint;
    ck_assert(arch_follows_call(caller.pc));
    size_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        if (!run_to(i))
            continue;
        reached++;
        ck_assert_msg(flow == FLOW_RETURN && at_breakpoint.pc == caller.pc &&
                          at_breakpoint.x[SP] == caller.x[SP] && at_breakpoint.x[FP] == caller.x[FP],
                      "the caller is another from instruction %zu", i);
    }
    ck_assert_uint_eq(reached, count - 1);
}
END_TEST

static Suite *simulator_suite(void)
{
    Suite *suite = suite_create("simulator");
    TCase *all = tcase_create("simulator");
    tcase_add_test(all, each_instruction_leads_to_the_same_caller);
    suite_add_tcase(suite, all);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(simulator_suite);
}
