/* Walks a thread that a signal interrupted in Java code, where the top frame may be half built. Each
 * processor has its own implementation. Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Adds all the thread's frames. The result is as for walk_to_root. */
bool walk_interrupted(struct walk *walk, const void *ucontext);
