/* What Linux tells of a thread of this process, from /proc/self/task and the thread's CPU clock. */
#pragma once

#include "jvmti/arch/arch.h"
#include "jvmti/jvm.h"

/* The CPU time that a thread has used, or 0 if the thread has ended. The value stays the same exactly as long
 * as the thread does not run. */
int64_t proc_task_cpu_ns(pid_t tid);

/* Reads a file of /proc/self/task/TID, without its last newline. False, with errno set, on failure. */
bool proc_task_read(pid_t tid, const char *name, char *text, size_t size);

/* Whether a thread is on a CPU or waits for one. Takes about 10 us. Any thread may ask. */
bool proc_task_is_runnable(pid_t tid);

/* Finds the sp and pc at which a thread is blocked, without waking it. Returns JVM_STACK if at was filled,
 * JVM_RUNNING if the thread is runnable, and otherwise JVM_ENDED or JVM_UNWALKABLE. */
enum jvm_walk_result proc_task_blocked_at(pid_t tid, struct unwind_regs *at);

/* For a runnable thread. False if the thread may have been woken from a wait and still be inside that system
 * call, where a signal must not reach it. May spin for 20 us. Updates thread's sleeps, cpu_ns and
 * blocked_signals. */
bool proc_task_has_left_wait(struct jvm_thread *thread);

/* Whether the kernel tells all that native frames need. If not, err says what is missing. */
bool proc_task_check_kernel(struct error *err);
