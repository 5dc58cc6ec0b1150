/* Finding the caller of code that has no unwind tables. That code is never run. */
#include "jvmti/arch/arch.h"
#include "tests/unit/support/suites.h"

__asm__(".pushsection .text\n"
        "   call in_leaf\n"
        "true_caller: call in_leaf\n"
        "stale_caller: nop\n"
        "in_leaf: mov %rdi, %rax;  ret\n"
        "in_prologue: push %rbp;  sub $16, %rsp;  call in_leaf\n"
        "in_body: add $16, %rsp;  pop %rbp;  ret\n"
        "in_loop: call in_leaf;  test %eax, %eax;  je 1f;  jmp in_loop\n"
        "1: pop %rbx;  ret\n"
        "before_trap: test %eax, %eax;  je 1f;  ud2;  ret\n"
        "1: pop %rbx;  pop %r12;  rep ret\n"
        "before_table: test %eax, %eax;  je 1f;  jmp *%rax;  ret\n"
        "1: pop %rbx;  ret\n"
        "before_tail_call: add $8, %rsp;  jmp in_leaf\n"
        "in_variable_frame: mov %rbx, %rsp;  ret\n"
        "in_endless_loop: jmp in_endless_loop\n"
        ".popsection\n");
extern const char true_caller[], stale_caller[], in_leaf[], in_prologue[], in_body[], in_loop[],
    before_trap[], before_table[], before_tail_call[], in_variable_frame[], in_endless_loop[];

enum { STACK_WORDS = 8, OWN_FP = 0x1000, NONE = -1 };

static const struct example {
    const char *pc;
    int return_slot; /* in words from sp; NONE if the caller cannot be known */
    int fp_slot;     /* NONE if fp is still in its register */
} EXAMPLES[] = {
    {in_leaf, 0, NONE},          {in_prologue, 0, NONE},          {in_body, 3, 2},
    {in_loop, 1, NONE},          {before_trap, 2, NONE},          {before_table, 1, NONE},
    {before_tail_call, 1, NONE}, {in_variable_frame, NONE, NONE}, {in_endless_loop, NONE, NONE},
};

/* All other words of the stack look like return addresses too. */
START_TEST(the_caller_is_where_the_code_will_return_to)
{
    const struct example *example = &EXAMPLES[_i];
    uintptr_t stack[STACK_WORDS];
    for (int i = 0; i < STACK_WORDS; i++)
        stack[i] = (uintptr_t)(i == example->return_slot ? true_caller : stale_caller);
    struct unwind_regs at = {.pc = (uintptr_t)example->pc, .sp = (uintptr_t)stack, .fp = OWN_FP};
    ck_assert_int_eq(arch_step_without_rule(&at, true), example->return_slot != NONE);
    if (example->return_slot == NONE)
        return;
    ck_assert_uint_eq(at.pc, (uintptr_t)true_caller);
    ck_assert_uint_eq(at.sp, (uintptr_t)&stack[example->return_slot + 1]);
    ck_assert_uint_eq(at.fp, example->fp_slot == NONE ? OWN_FP : stack[example->fp_slot]);
}
END_TEST

START_TEST(a_word_that_follows_no_call_is_no_caller)
{
    uintptr_t stack[STACK_WORDS] = {0};
    struct unwind_regs at = {.pc = (uintptr_t)in_body, .sp = (uintptr_t)stack};
    ck_assert(!arch_step_without_rule(&at, false));
}
END_TEST

static Suite *return_path_suite(void)
{
    Suite *suite = suite_create("return_path");
    TCase *all = tcase_create("return_path");
    tcase_add_loop_test(all, the_caller_is_where_the_code_will_return_to, 0,
                        sizeof EXAMPLES / sizeof *EXAMPLES);
    tcase_add_test(all, a_word_that_follows_no_call_is_no_caller);
    suite_add_tcase(suite, all);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(return_path_suite);
}
