/* All that depends on the processor. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jvmti/unwind/java.h"

/* Copies memory. False if it faulted and the fault's handler called cpu_fail_copy. */
bool cpu_copy(void *to, uintptr_t from, size_t size);

/* If the context is that of a fault in cpu_copy, makes that call fail and returns true. */
bool cpu_fail_copy(void *ucontext);

struct unwind_regs cpu_cursor(const void *ucontext);

/* Whether the signal broke into a system call that was waiting. */
bool cpu_was_blocked(const void *ucontext);

/* Whether pc could be a return address. */
bool cpu_follows_call(uintptr_t pc);

/* The function that the call before a return address went to, or 0 if that cannot be told. */
uintptr_t cpu_native_callee(uintptr_t pc);

/* What a native function's prologue takes from the stack after it has saved registers; 0 if that is unclear.
 * pc is where the function is. */
uintptr_t cpu_reserved_bytes(uintptr_t function, uintptr_t pc);

enum { FRAME_ALIGNMENT = 16 };       /* of sp at a call, from compiled or native code */
enum { DWARF_FP = 6, DWARF_SP = 7 }; /* the registers' numbers in unwind tables */

/* As walk_to_root, for a thread that was interrupted at any instruction while running Java code. */
bool cpu_walk_interrupted(struct walk *walk, const void *ucontext);

/* Positions in words. A call leaves these just below its caller's sp: */
enum { BELOW_SP_RETURN_PC = -1, BELOW_SP_SAVED_FP = -2 };

/* And these around the fp of an interpreted or entry frame (frame_x86.hpp). The bytecode pointer's
 * position is in the JDK table. */
enum {
    AT_FP_SAVED_FP = 0,
    AT_FP_RETURN_PC = 1,
    AT_FP_FRAME_END = 2,
    AT_FP_CALLER_SP = -1,
    AT_FP_LAST_SP = -2, /* 0 unless the frame is in a call to a Java method */
    AT_FP_METHOD = -3,
    AT_FP_CALL_WRAPPER = -6,
};
