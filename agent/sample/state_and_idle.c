#include "agent/sample/state_and_idle.h"

#include "profile/stack/stack_flags.h"

static enum thread_state decide_state(enum jvm_activity activity, unsigned flags)
{
    if (activity == JVM_RUNNABLE)
        return STATE_RUNNING;
    if (activity == JVM_READY)
        return STATE_READY;
    if (flags & STACK_FLAG_SLEEP || activity == JVM_SLEEPING)
        return STATE_SLEEPING;
    if (flags & STACK_FLAG_WAIT || activity == JVM_NO_JAVA_FRAMES || activity == JVM_WAITING)
        return flags & STACK_FLAG_POLL ? STATE_IO : STATE_WAITING;
    /* Without frames we cannot tell a park from a safepoint, but nearly all such threads are parked. */
    if (activity == JVM_VM_BLOCKED && flags & STACK_FLAG_UNSEEN)
        return STATE_WAITING;
    if (activity == JVM_MONITOR_ENTER)
        return STATE_BLOCKED;
    if (activity == JVM_IN_NATIVE)
        return STATE_IO;
    return STATE_PAUSED;
}

static enum contention decide_contention(enum thread_state state, unsigned flags)
{
    if (state == STATE_BLOCKED)
        return CONTENTION_MONITOR;
    if (state != STATE_WAITING)
        return CONTENTION_NONE;
    if (flags & STACK_FLAG_RESULT) /* before latches, since the join of a virtual thread waits for one */
        return CONTENTION_RESULT;
    if (flags & STACK_FLAG_OWNERLESS)
        return CONTENTION_NONE;
    if (flags & STACK_FLAG_ACQUIRE)
        return CONTENTION_SYNCHRONIZER;
    return flags & STACK_FLAG_CONNECTION ? CONTENTION_CONNECTION : CONTENTION_NONE;
}

enum jvm_wait jvm_wait_of(enum contention contention)
{
    switch (contention) {
    case CONTENTION_MONITOR:
        return JVM_WAIT_MONITOR;
    case CONTENTION_RESULT:
        return JVM_WAIT_RESULT;
    case CONTENTION_CONNECTION:
        return JVM_WAIT_CONNECTION;
    default:
        return JVM_WAIT_SYNCHRONIZER;
    }
}

static enum thread_state virtual_thread_state(enum thread_state state, bool is_mounted)
{
    if (is_mounted && state != STATE_RUNNING && state != STATE_PAUSED)
        return STATE_PINNED;
    if (!is_mounted && state == STATE_PAUSED)
        return STATE_WAITING; /* its frames are missing, and a safepoint cannot stop an unmounted thread */
    return state;
}

struct thread_snapshot classify_thread(const struct jvm_thread *thread, uint32_t stack,
                                       enum jvm_activity activity, unsigned flags)
{
    enum thread_state state = decide_state(activity, flags);
    enum idleness idleness = activity == JVM_NO_JAVA_FRAMES ? IDLE_BY_RULE : idleness_of(flags, state);
    bool idle = idleness == IDLE_BY_RULE || idleness == IDLE_INFERRED;
    enum contention contention = idle ? CONTENTION_NONE : decide_contention(state, flags);
    if (thread->virtual.serial)
        state = virtual_thread_state(state, thread->id != 0);
    return (struct thread_snapshot){.stack = stack,
                                    .state = (uint8_t)state,
                                    .idleness = (uint8_t)idleness,
                                    .contention = (uint8_t)contention};
}
