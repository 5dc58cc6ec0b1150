/* Makes libc's syscall(2) keep its number. Signal-safe.
 *
 * That function moves the number to rax, where the kernel overwrites it. If the caller did not keep it
 * either, as with JNA, libffi or a downcall handle, an interrupted call cannot be restarted. So an
 * instruction before the system call is replaced, in this process's memory, with a jump to a stub that also
 * stores the number below sp. This is done only in a process that has been seen to wait in such a call. It is
 * never undone.
 *
 * In each function, pc is the address after a syscall instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether pc is in a syscall(2) that does not keep its number yet. */
bool syscall_number_can_be_kept(uintptr_t pc);

/* Changes that function for all later calls. Does nothing for any other pc, or if the system forbids it. */
void syscall_number_keep(uintptr_t pc);

/* The number that the call with this pc and sp has stored, or -1. */
int32_t syscall_number_read(uintptr_t pc, uintptr_t sp);
