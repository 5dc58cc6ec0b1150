/* Where a thread is and what it does there, as one look found it. */
#pragma once

#include "jvmti/jvm.h"
#include "profile/stack_flags.h"

enum contention { CONTENDS_NOT, CONTENDS_FOR_MONITOR, CONTENDS_FOR_SYNCHRONIZER };

struct thread_snapshot {
    uint32_t stack; /* STACK_ROOT: the ticks are nobody's */
    uint8_t state;  /* an enum thread_state */
    bool idle;
    uint8_t contends; /* an enum contention, for a lock that may have an owner */
};

static inline enum thread_state state_of(enum jvm_activity activity, unsigned traits)
{
    if (activity == JVM_RUNNABLE || activity == JVM_READY)
        return activity == JVM_RUNNABLE ? STATE_RUNNING : STATE_READY;
    if (traits & STACK_FLAG_SLEEP || activity == JVM_SLEEPING)
        return STATE_SLEEPING;
    if (traits & STACK_FLAG_WAIT || activity == JVM_NO_JAVA_FRAMES || activity == JVM_WAITING)
        return traits & STACK_FLAG_POLL ? STATE_IO : STATE_WAITING;
    if (activity == JVM_VM_BLOCKED && traits & STACK_FLAG_UNSEEN)
        return STATE_WAITING; /* as nearly all such are */
    return activity == JVM_MONITOR_ENTER ? STATE_BLOCKED
           : activity == JVM_IN_NATIVE   ? STATE_IO
                                         : STATE_PAUSED;
}

static inline struct thread_snapshot thread_snapshot_of(const struct jvm_thread *thread, uint32_t stack,
                                                        enum jvm_activity activity, unsigned traits)
{
    enum thread_state state = state_of(activity, traits);
    struct thread_snapshot scene = {stack, (uint8_t)state,
                                    traits & STACK_FLAG_IDLE || activity == JVM_NO_JAVA_FRAMES, CONTENDS_NOT};
    if (!scene.idle && state == STATE_BLOCKED)
        scene.contends = CONTENDS_FOR_MONITOR;
    if (!scene.idle && state == STATE_WAITING &&
        (traits & (STACK_FLAG_ACQUIRE | STACK_FLAG_OWNERLESS)) == STACK_FLAG_ACQUIRE)
        scene.contends = CONTENDS_FOR_SYNCHRONIZER;
    if (thread->virtual.serial && thread->id && state != STATE_RUNNING && state != STATE_PAUSED)
        scene.state = STATE_PINNED;
    if (thread->virtual.serial && !thread->id && state == STATE_PAUSED)
        scene.state = STATE_WAITING; /* its frames are missing */
    return scene;
}

/* A park, wait or sleep ends only by a move, but a lock's owner may move meanwhile. */
static inline bool thread_snapshot_changes_in_place(struct thread_snapshot scene)
{
    return scene.contends || (scene.state != STATE_WAITING && scene.state != STATE_SLEEPING);
}

static inline bool thread_snapshot_equals(struct thread_snapshot a, struct thread_snapshot b)
{
    return a.stack == b.stack && a.state == b.state && a.idle == b.idle;
}
