/* Walks from a known Java frame to the root of its stack. Signal-safe. */
#pragma once

#include "jvmti/hotspot/java_thread.h"
#include "jvmti/unwind/frames.h"

/* The registers of the frame from which a thread left Java code. */
struct unwind_regs walk_anchor(struct walk *walk, const struct jvm_frame_anchor *anchor);

/* The registers of the caller of a frame that ends at sp. */
struct unwind_regs walk_caller(struct walk *walk, uintptr_t sp);

/* Adds the frame at regs and all its callers. True only if they lead to the thread's first frame or fill the
 * stack. Otherwise no frame is added. */
bool walk_to_root(struct walk *walk, struct unwind_regs regs);

/* Adds the Java frames from an anchor on, if the anchor is set. The result is as for walk_to_root. */
static inline bool walk_java_thread(uintptr_t id, const struct jvm_frame_anchor *anchor, struct walk *walk)
{
    if (!anchor->sp)
        return true;
    walk->low = words_from(anchor->sp, BELOW_SP_SAVED_FP);
    walk->high = java_thread_stack_end(id);
    return walk_to_root(walk, walk_anchor(walk, anchor));
}

/* The outcome of a walk of the thread id. reached_root is what walk_to_root returned. */
static inline enum jvm_walk_result walk_result_of(uintptr_t id, bool reached_root,
                                                  const struct jvm_stack *stack)
{
    if (jvm_is_java_thread(id) && safe_read_word(id + layout.thread.deoptimizing))
        return JVM_DEOPTIMIZING;
    if (!reached_root)
        return JVM_UNWALKABLE;
    return stack->count > 0 || stack->on_prefix ? JVM_STACK : JVM_NO_FRAMES;
}
