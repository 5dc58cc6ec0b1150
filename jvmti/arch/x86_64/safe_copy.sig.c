/* The copy routine behind safe_read. It is written in assembly so that the fault handler knows the range of
 * its instructions. */
#include "jvmti/arch/arch.h"
#include "jvmti/arch/x86_64/context.h"

/* arch_safe_copy keeps nothing on the stack, so after a fault anywhere in it the thread can continue at
 * arch_safe_copy_failed. */
__asm__(".pushsection .text\n"
        ".globl arch_safe_copy, arch_safe_copy_failed\n"
        ".hidden arch_safe_copy, arch_safe_copy_failed\n"
        ".type arch_safe_copy, @function\n"
        ".p2align 6\n"
        "arch_safe_copy:\n"
        "   .cfi_startproc\n"
        "1: cmp $8, %rdx;  jb 2f\n"
        "   mov (%rsi), %rax;  mov %rax, (%rdi)\n"
        "   add $8, %rsi;  add $8, %rdi;  sub $8, %rdx;  jnz 1b\n"
        "   mov $1, %eax;  ret\n"
        "2: test $4, %dl;  jz 3f\n"
        "   mov (%rsi), %eax;  mov %eax, (%rdi);  add $4, %rsi;  add $4, %rdi\n"
        "3: test $2, %dl;  jz 4f\n"
        "   movzwl (%rsi), %eax;  mov %ax, (%rdi);  add $2, %rsi;  add $2, %rdi\n"
        "4: test $1, %dl;  jz 5f\n"
        "   movzbl (%rsi), %eax;  mov %al, (%rdi)\n"
        "5: mov $1, %eax;  ret\n"
        "arch_safe_copy_failed:\n"
        "   xor %eax, %eax;  ret\n"
        "   .cfi_endproc\n"
        ".size arch_safe_copy, . - arch_safe_copy\n"
        ".popsection\n");
extern const char arch_safe_copy_failed[];

bool arch_abort_safe_copy(void *ucontext)
{
    uintptr_t pc = context_pc(ucontext);
    if (pc < (uintptr_t)arch_safe_copy || pc >= (uintptr_t)arch_safe_copy_failed)
        return false;
    ((ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RIP] = (greg_t)arch_safe_copy_failed;
    return true;
}
