/* Walks the frames of native code: JNI libraries, libc and the JVM itself. Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Moves at from callee to caller through native code. at->fp may be 0 for unknown, and at_call tells whether
 * at->pc is a return address. Returns true on reaching the JVM's generated code, and false at the thread's
 * first function or if a caller cannot be found. If the stack wants native frames, adds them, and adds a gap
 * for callers that cannot be found. */
bool native_walk(struct walk *walk, struct unwind_regs *at, bool at_call);

/* Adds the native frames on top of a thread that is outside Java code. */
void native_walk_top(struct walk *walk, struct unwind_regs top);
