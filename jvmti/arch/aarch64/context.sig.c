#include <errno.h>
#include <ucontext.h>

#include "jvmti/arch/aarch64/instruction.h"
#include "jvmti/arch/arch.h"

struct unwind_regs arch_unwind_regs(const void *ucontext)
{
    const mcontext_t *context = &((const ucontext_t *)ucontext)->uc_mcontext;
    return (struct unwind_regs){.pc = context->pc,
                                .sp = context->sp,
                                .fp = context->regs[FP],
                                .lr = plain_return_address(context->regs[LR])};
}

bool arch_was_in_system_call(const void *ucontext)
{
    const mcontext_t *context = &((const ucontext_t *)ucontext)->uc_mcontext;
    if (instruction_at(context->pc, 0) == SVC_0)
        return true; /* the kernel has moved pc back, to restart the call */
    return instruction_at(context->pc, -1) == SVC_0 && context->regs[0] == (uintptr_t)-EINTR;
}
