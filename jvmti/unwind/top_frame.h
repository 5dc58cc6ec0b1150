/* Walks a thread that a signal interrupted in Java code, where the top frame may be half built. Each
 * processor has its own implementation. Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Adds all the thread's frames. The result is as for walk_to_root. */
bool walk_interrupted(struct walk *walk, const void *ucontext);

/* Whether a thread in Java code may be between the stores that set its frame anchor. Its frames must then be
 * found without the anchor. */
bool anchor_may_be_half_set(const void *ucontext);
