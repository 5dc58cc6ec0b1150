/* Decides whether another thread runs, waits or is blocked; see also jvm_activity. For the thread that calls
 * jvm_walk_remote. */
#pragma once

#include "jvmti/jvm.h"

/* The activity of a thread that the kernel has just reported as blocked. */
enum jvm_activity activity_when_blocked(uintptr_t id);
