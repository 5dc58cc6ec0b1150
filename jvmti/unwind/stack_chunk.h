/* Walks the frames that a virtual thread has left in the heap. Signal-safe. Call only while vthreads_enabled
 * is set. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Adds the frames in the chunks of a mounted virtual thread, whose object is given. False if they make no
 * sense. */
bool stack_chunks_walk(struct walk *walk, uintptr_t object);

/* jvm_walk_remote for a virtual thread that has no carrier. */
enum jvm_walk_result stack_chunks_walk_unmounted(const struct jvm_virtual *thread, struct walk *walk);
