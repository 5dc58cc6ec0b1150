/* Decides whether another thread runs, waits or is blocked; see also jvm_activity. For the thread that calls
 * jvm_walk_remote. */
#pragma once

#include "jvmti/jvm.h"

/* The activity of a thread that the kernel has just reported as blocked. */
enum jvm_activity activity_when_blocked(uintptr_t id);

/* Call for a thread that is blocked in native code. The first few times for each leaf method, this looks at
 * its system call, so that such a call can be restarted by the time that a signal first meets one. */
void note_blocked_thread(const struct jvm_thread *thread);
