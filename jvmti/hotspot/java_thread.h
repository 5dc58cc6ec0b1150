/* Reads HotSpot's JavaThread. Its address is our id for a thread. Signal-safe. */
#pragma once

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/jvm.h"

/* The id of a thread that is not a Java thread. It is odd, which no JavaThread's address is. */
static inline uintptr_t native_thread_id(pid_t tid)
{
    return (uintptr_t)tid << 1 | 1;
}

static inline pid_t java_thread_tid(uintptr_t id)
{
    return (pid_t)safe_read_u32(safe_read_word(id + layout.os.os_thread) + layout.os.tid);
}

static inline bool java_thread_in_java(uintptr_t id)
{
    /* The lowest bit marks the transition out of that state, which counts too. */
    return jvm_is_java_thread(id) && (safe_read_u32(id + layout.thread.state) & ~1U) == layout.thread.in_java;
}

/* The thread's JavaFrameAnchor. If that is not set, sp is 0, and pc is 1 if the thread is running Java code,
 * or 0 if it has no Java frames. */
static inline struct jvm_frame_anchor java_thread_anchor(uintptr_t id)
{
    struct jvm_frame_anchor anchor;
    if (!jvm_is_java_thread(id) || !safe_read(id + layout.thread.anchor, &anchor, sizeof anchor) ||
        !anchor.sp)
        return (struct jvm_frame_anchor){.pc = java_thread_in_java(id)};
    return anchor;
}

static inline bool anchor_says_in_java(const struct jvm_frame_anchor *anchor)
{
    return !anchor->sp && anchor->pc;
}

static inline uintptr_t java_thread_stack_end(uintptr_t id)
{
    return safe_read_word(id + layout.thread.stack_base);
}
