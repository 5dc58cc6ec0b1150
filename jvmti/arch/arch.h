/* What the rest of jvmti/ needs from the processor. Signal-safe.
 *
 * Each processor has a folder here, and the build takes only that of its target. The folder has frame.h, the
 * functions below, jvm_restart_system_call, and in top_frame.sig.c those of unwind/top_frame.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "jvmti/arch/x86_64/frame.h"
#define STORES_ARRIVE_IN_ORDER true
#elif defined(__aarch64__)
#include "jvmti/arch/aarch64/frame.h"
#define STORES_ARRIVE_IN_ORDER false /* another thread may see a later store first */
#else
#error "wallprof runs on x86-64 and aarch64"
#endif

/* The registers of a frame that a walk has reached but not yet read. */
struct unwind_regs {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t lr; /* the link register, if the processor has one and pc is no return address; else 0 */
    /* If not 0, the stack slot that holds fp. It is read only on demand, because compiled code keeps ordinary
     * values in that register, which would disturb the fingerprint. */
    uintptr_t fp_slot;
    uintptr_t bcp;    /* the interpreter's bytecode pointer, if it may be newer than the frame's copy */
    bool from_anchor; /* the registers come from a JavaFrameAnchor */
};

/* Copies memory, before any later load. False if the copy faulted and the fault handler called
 * arch_abort_safe_copy. */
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

/* pc, unless that is in code that arch_prepare_restart has added: then the place that this code stands for.
 */
uintptr_t arch_pc_before_patch(uintptr_t pc);

enum { NO_CALL = 0, CALL_BY_REGISTER = 1 };

/* The address to which the JVM's call before the return address pc went, or one of the two values above. */
uintptr_t arch_call_target(uintptr_t pc);

/* Whether the bytes before pc look like a call, so that pc could be a return address. */
bool arch_follows_call(uintptr_t pc);

/* The native function that the call before the return address pc went to, or 0 if that cannot be told. */
uintptr_t arch_native_callee(uintptr_t pc);

/* The stack space that a native function's prologue has reserved, after saving registers, by the time that
 * the function is at pc. 0 if that is unclear. */
uintptr_t arch_reserved_stack_bytes(uintptr_t function, uintptr_t pc);

/* Moves at on to the caller of code that has no rule in the unwind tables, such as musl, the PLT or
 * hand-written code. at_call tells whether at->pc is a return address. False if the caller cannot be found.
 */
bool arch_step_without_rule(struct unwind_regs *at, bool at_call);

/* The link register of a thread that waits in a function that has not saved it, or 0 if that cannot be told.
 * The kernel tells only such a thread's sp and pc. */
uintptr_t arch_recover_link_register(uintptr_t leaf, uintptr_t sp);
