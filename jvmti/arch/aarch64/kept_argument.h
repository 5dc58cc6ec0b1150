/* Makes two functions of libc keep the first argument of their system call. Signal-safe.
 *
 * glibc's syscall(2) moves each argument down by one register, and so does the routine through which musl,
 * and glibc 2.41 and later, make all calls that can be cancelled. That leaves the first argument only in x0,
 * where the kernel overwrites it. So one instruction is replaced, in this process's memory, with a jump to a
 * stub that also copies the argument to x9. This is done only in a process that has been seen to wait in such
 * a call. It is never undone.
 *
 * In each function, pc is the address after an svc instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Changes the function at pc for all later calls. Does nothing for any other function, if the system
 * forbids it, or while another change is under way. Only the routine needs lr. */
void kept_argument_prepare(uintptr_t pc, uintptr_t lr);

/* The address of the routine for calls that can be cancelled, if pc is in it; else 0. */
uintptr_t kept_argument_cancellable_entry(uintptr_t pc);

/* False unless the call that has just ended in this context went through a stub. */
bool kept_argument_read(const mcontext_t *context, uintptr_t *argument);

/* Where a call to target leads: past one of our stubs, or else to target itself. */
uintptr_t kept_argument_beyond_stub(uintptr_t target);
