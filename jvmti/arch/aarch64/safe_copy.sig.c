/* The copy routine behind safe_read. It is written in assembly so that the fault handler knows the range of
 * its instructions. */
#include <ucontext.h>

#include "jvmti/arch/arch.h"

/* arch_safe_copy changes neither sp nor lr, so after a fault anywhere in it the thread can continue at
 * arch_safe_copy_failed.
 *
 * Arm may run loads out of order, so a check could be answered before the reads that it is to confirm. The
 * dmb puts this copy before all later loads. */
__asm__(".pushsection .text\n"
        ".globl arch_safe_copy, arch_safe_copy_failed\n"
        ".hidden arch_safe_copy, arch_safe_copy_failed\n"
        ".type arch_safe_copy, %function\n"
        ".p2align 6\n"
        "arch_safe_copy:\n"
        "   .cfi_startproc\n"
        "1: cmp x2, #8;  b.lo 2f\n"
        "   ldr x3, [x1], #8;  str x3, [x0], #8;  sub x2, x2, #8;  b 1b\n"
        "2: tbz x2, #2, 3f\n"
        "   ldr w3, [x1], #4;  str w3, [x0], #4\n"
        "3: tbz x2, #1, 4f\n"
        "   ldrh w3, [x1], #2;  strh w3, [x0], #2\n"
        "4: tbz x2, #0, 5f\n"
        "   ldrb w3, [x1];  strb w3, [x0]\n"
        "5: dmb ishld\n"
        "   mov w0, #1;  ret\n"
        "arch_safe_copy_failed:\n"
        "   mov w0, #0;  ret\n"
        "   .cfi_endproc\n"
        ".size arch_safe_copy, . - arch_safe_copy\n"
        ".popsection\n");
extern const char arch_safe_copy_failed[] __attribute__((visibility("hidden")));

bool arch_abort_safe_copy(void *ucontext)
{
    mcontext_t *context = &((ucontext_t *)ucontext)->uc_mcontext;
    if (context->pc < (uintptr_t)arch_safe_copy || context->pc >= (uintptr_t)arch_safe_copy_failed)
        return false;
    context->pc = (uintptr_t)arch_safe_copy_failed;
    return true;
}
