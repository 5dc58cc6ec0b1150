/* What the rest of jvmti/ needs from the processor. Signal-safe.
 *
 * A port to another processor must provide:
 *   - a folder like x86_64/, with frame.h, the functions below and jvm_restart_system_call;
 *   - a file like unwind/top_frame_x86_64.sig.c, which knows the code that HotSpot generates.
 * It must also check the places that say "x86-64" in a comment, in unwind/ and hotspot/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jvmti/arch/x86_64/frame.h"

/* The registers of a frame that a walk has reached but not yet read. */
struct unwind_regs {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    /* If not 0, the stack slot that holds fp. It is read only on demand, because compiled code keeps ordinary
     * values in that register, which would disturb the fingerprint. */
    uintptr_t fp_slot;
    uintptr_t bcp;    /* the interpreter's bytecode pointer, if it may be newer than the frame's copy */
    bool from_anchor; /* the registers come from a JavaFrameAnchor */
};

/* Copies memory. False if the copy faulted and the fault handler called arch_abort_safe_copy. */
bool arch_safe_copy(void *to, uintptr_t from, size_t size);

/* For the fault handler. If the fault is in arch_safe_copy, makes that call fail and returns true. */
bool arch_abort_safe_copy(void *ucontext);

/* The registers of the frame that a signal interrupted. */
struct unwind_regs arch_unwind_regs(const void *ucontext);

/* Whether the signal interrupted a system call that was waiting. */
bool arch_was_in_system_call(const void *ucontext);

/* For a thread that waits in the kernel at this pc and sp. If jvm_restart_system_call could not restart that
 * call, tries to change that for the later ones. */
void arch_prepare_restart(uintptr_t pc, uintptr_t sp);

/* Whether the bytes before pc look like a call, so that pc could be a return address. */
bool arch_follows_call(uintptr_t pc);

/* The native function that the call before the return address pc went to, or 0 if that cannot be told. */
uintptr_t arch_native_callee(uintptr_t pc);

/* The stack space that a native function's prologue has reserved, after saving registers, by the time that
 * the function is at pc. 0 if that is unclear. */
uintptr_t arch_reserved_stack_bytes(uintptr_t function, uintptr_t pc);
