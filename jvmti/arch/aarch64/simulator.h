/* Follows code forwards without running it, to see what it will do to sp, fp and lr. All instructions have
 * the same length and few of them move sp, so this finds the caller of code whose frame is half built, or has
 * a layout of its own. The frame is the same on each path through a function, so any path will do.
 * Signal-safe. */
#pragma once

#include "jvmti/arch/aarch64/instruction.h"
#include "jvmti/arch/arch.h"

enum { MAX_SAVED_WORDS = 8 };

struct cpu {
    uintptr_t pc;
    uintptr_t x[REGISTER_COUNT]; /* with sp last; 0 stands for a value that is not known */
    uint64_t branches;           /* by a hash of its pc, whether a conditional branch is taken next time */
    /* Where fp and lr have been stored. The stack itself is only read. */
    struct saved_word {
        uintptr_t address, value;
    } saved[MAX_SAVED_WORDS];
    unsigned saved_count;
};

enum flow {
    FLOW_NEXT,   /* pc is the next instruction; a call counts as having returned */
    FLOW_RETURN, /* pc is the return address, or 0 if that is not known */
    FLOW_JUMP,   /* through a register; pc is as above */
    FLOW_LOST,   /* at a trap or at data, or sp is no longer known */
};

struct cpu cpu_from_context(const void *ucontext);

/* Knows only these registers. */
struct cpu cpu_from_regs(const struct unwind_regs *regs);

/* Follows the instruction at pc. */
enum flow cpu_step(struct cpu *cpu);

/* Follows the code until it returns or jumps through a register. FLOW_LOST if that takes more steps. */
enum flow cpu_run(struct cpu *cpu, int max_steps);

/* The word at an address in the stack, as it would be by now. */
uintptr_t cpu_stack_word(const struct cpu *cpu, uintptr_t address);
