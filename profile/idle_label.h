/* Decides whether a sample is idle, from its stack's flags and its state. */
#pragma once

#include "profile/labels.h"
#include "profile/stack/frame_rules.h"

enum idleness {
    IDLE_NO,
    IDLE_BY_RULE,
    IDLE_INFERRED,
    IDLE_IF_INBOUND,    /* inferred, if the thread reads from a client */
    IDLE_IN_FIRST_TASK, /* inferred, if no task of the thread's executor has ever finished */
};

/* flags is a set of enum stack_flag. */
static inline enum idleness idleness_of(unsigned flags, enum thread_state state)
{
    if (flags & STACK_FLAG_ALWAYS_IDLE)
        return IDLE_BY_RULE;
    /* An idle loop that spins takes a CPU from the rest, as newScheduledThreadPool(0) does on JDK 8. */
    if (state == STATE_RUNNING)
        return IDLE_NO;
    if (flags & STACK_FLAG_IDLE)
        return IDLE_BY_RULE;
    if (flags & STACK_FLAG_INFERRED_IDLE)
        return IDLE_INFERRED;
    if (flags & STACK_FLAG_IDLE_IN_FIRST_TASK)
        return IDLE_IN_FIRST_TASK;
    return flags & STACK_FLAG_IDLE_IF_INBOUND ? IDLE_IF_INBOUND : IDLE_NO;
}
