/* HotSpot's JavaThread, whose address is a thread's id: what walks from inside and outside share.
 * Signal-safe. */
#pragma once

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"

/* A thread that is not Java's gets an odd id, which no JavaThread has. */
static inline uintptr_t other_thread_id(pid_t tid)
{
    return (uintptr_t)tid << 1 | 1;
}

static inline pid_t java_thread_tid(uintptr_t id)
{
    return (pid_t)safe_read_u32(safe_read_word(id + layout.os.os_thread) + layout.os.tid);
}

static inline bool java_thread_in_java(uintptr_t id)
{
    /* The next value is the transition out of that state. */
    return jvm_is_java_thread(id) && (safe_read_u32(id + layout.thread.state) & ~1U) == layout.thread.in_java;
}

/* The anchor. Without one, a thread is running Java code or has no Java frames; pc then tells which. */
static inline struct jvm_frame_anchor java_thread_hint(uintptr_t id)
{
    struct jvm_frame_anchor anchor;
    if (!jvm_is_java_thread(id) || !safe_read(id + layout.thread.anchor, &anchor, sizeof anchor) ||
        !anchor.sp)
        return (struct jvm_frame_anchor){.pc = java_thread_in_java(id)};
    return anchor;
}

static inline bool hint_says_in_java(const struct jvm_frame_anchor *anchor)
{
    return !anchor->sp && anchor->pc;
}

static inline uintptr_t java_thread_stack_end(uintptr_t id)
{
    return safe_read_word(id + layout.thread.stack_base);
}

static inline void stack_reset(struct jvm_stack *stack)
{
    *stack = (struct jvm_stack){.frames = stack->frames,
                                .capacity = stack->capacity,
                                .native = stack->native,
                                .carriers = stack->carriers};
}

/* On a stack whose end is not known: native code may run on one of its own. */
static inline struct walk walk_from(uintptr_t sp, struct jvm_stack *stack)
{
    const uintptr_t red_zone_bytes = 128;
    const uintptr_t max_stack_bytes = (uintptr_t)1 << 30;
    return (struct walk){.low = sp - red_zone_bytes, .high = sp + max_stack_bytes, .stack = stack};
}

/* Adds the Java frames from an anchor on, if there is one. As walk_to_root. */
static inline bool java_thread_walk(uintptr_t id, const struct jvm_frame_anchor *anchor, struct walk *walk)
{
    if (!anchor->sp)
        return true;
    walk->low = words_from(anchor->sp, BELOW_SP_SAVED_FP);
    walk->high = java_thread_stack_end(id);
    return walk_to_root(walk, walk_anchor(walk, anchor));
}

static inline enum jvm_walk_result java_thread_outcome(uintptr_t id, bool reached_root,
                                                       const struct jvm_stack *stack)
{
    if (jvm_is_java_thread(id) && safe_read_word(id + layout.thread.deoptimizing))
        return JVM_DEOPTIMIZING;
    if (!reached_root)
        return JVM_UNWALKABLE;
    return stack->count > 0 || stack->on_prefix ? JVM_STACK : JVM_NO_FRAMES;
}
