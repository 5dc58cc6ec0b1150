/* Frames of native code: JNI libraries, libc and the JVM itself. */
#pragma once

#include "jvmti/unwind/java.h"

/* Moves a cursor, whose fp may be 0 for unknown, through native code. True if it meets the JVM's generated
 * code; false at the thread's first function, or where it loses its way. If the stack wants native frames it
 * adds them, and one that says so if it is lost. at_call tells whether the cursor's pc is a return address.
 * Signal-safe. */
bool native_walk(struct walk *walk, struct unwind_regs *at, bool at_call);

/* The native frames on top of a thread that is outside Java code. Signal-safe. */
void native_walk_top(struct walk *walk, struct unwind_regs top);

/* For jvm_describe_frame. */
enum jvm_walk_result native_name(const struct jvm_frame *frame, struct jvm_frame_infos *calls);

/* The CPU time that a thread has used, or 0 if it has ended. It stands still exactly while the thread does
 * not run. */
int64_t native_cpu_ns(pid_t tid);

/* Asks the kernel, without waking the thread, where it is blocked. JVM_STACK, JVM_RUNNING (also if it waits
 * for a CPU), JVM_ENDED or JVM_UNWALKABLE. */
enum jvm_walk_result native_blocked_at(pid_t tid, struct unwind_regs *at);

/* For a thread that the kernel calls running. False if it may have been woken from a wait and still be inside
 * that system call, where a signal must not reach it. May spin for 20 us. Updates what thread holds of it. */
bool native_is_past_its_wait(struct jvm_thread *thread);

/* Reads a file of /proc/self/task/TID, without its last newline. False, with errno set, on failure. */
bool native_read_task(pid_t tid, const char *name, char *text, size_t size);

/* Whether this kernel tells all that. */
bool native_check(struct error *err);
