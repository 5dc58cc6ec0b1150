/* Decides a sampled thread's state, whether it is idle, and whether it waits for a lock. It combines what the
 * JVM says of the thread with what the frames say. The rules for frames, such as which ones mean that a
 * worker waits for work, are in profile/stack/frame_rules.c. */
#pragma once

#include "agent/sample/thread_snapshot.h"
#include "jvmti/jvm.h"

/* flags are those of the stack, from stack_table_flags. `thread` matters only if it is a virtual thread. */
struct thread_snapshot classify_thread(const struct jvm_thread *thread, uint32_t stack,
                                       enum jvm_activity activity, unsigned flags);

/* The argument for jvm_lock_awaited. */
enum jvm_wait jvm_wait_of(enum contention contention);
