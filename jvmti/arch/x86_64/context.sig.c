#include "jvmti/arch/x86_64/context.h"

#include <errno.h>

#include "jvmti/arch/arch.h"
#include "jvmti/arch/x86_64/calls.h"

struct unwind_regs arch_unwind_regs(const void *ucontext)
{
    return (struct unwind_regs){.pc = context_pc(ucontext),
                                .sp = context_register(ucontext, REG_RSP),
                                .fp = context_register(ucontext, REG_RBP)};
}

bool arch_was_in_system_call(const void *ucontext)
{
    const char *syscall_instruction = "\x0f\x05";
    uintptr_t pc = context_pc(ucontext);
    if (code_is(pc, syscall_instruction))
        return true; /* the kernel has moved pc back, to restart the call */
    return code_is(pc - 2, syscall_instruction) && context_register(ucontext, REG_RAX) == (uintptr_t)-EINTR;
}
