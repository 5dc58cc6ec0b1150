/* Where a thread is and what it does there, as one look found it. */
#pragma once

#include "jvmti/jvm.h"
#include "profile/stack_flags.h"

enum contention { CONTENDS_NOT, CONTENDS_FOR_MONITOR, CONTENDS_FOR_SYNCHRONIZER };

struct scene {
    uint32_t stack; /* STACK_ROOT: the ticks are nobody's */
    uint8_t state;  /* an enum thread_state */
    bool idle;
    uint8_t contends; /* an enum contention, for a lock that may have an owner */
};

static inline enum thread_state state_of(enum jvm_activity activity, unsigned traits)
{
    if (activity == JVM_BUSY || activity == JVM_READY)
        return activity == JVM_BUSY ? STATE_RUNNING : STATE_READY;
    if (traits & TRAIT_SLEEP || activity == JVM_SLEEPING)
        return STATE_SLEEPING;
    if (traits & TRAIT_WAIT || activity == JVM_DORMANT || activity == JVM_WAITING)
        return traits & TRAIT_POLL ? STATE_IO : STATE_WAITING;
    if (activity == JVM_HELD && traits & TRAIT_UNSEEN)
        return STATE_WAITING; /* as nearly all such are */
    return activity == JVM_ENTERING ? STATE_BLOCKED : activity == JVM_IN_CALL ? STATE_IO : STATE_PAUSED;
}

static inline struct scene scene_of(const struct jvm_thread *thread, uint32_t stack,
                                    enum jvm_activity activity, unsigned traits)
{
    enum thread_state state = state_of(activity, traits);
    struct scene scene = {stack, (uint8_t)state, traits & TRAIT_IDLE || activity == JVM_DORMANT,
                          CONTENDS_NOT};
    if (!scene.idle && state == STATE_BLOCKED)
        scene.contends = CONTENDS_FOR_MONITOR;
    if (!scene.idle && state == STATE_WAITING &&
        (traits & (TRAIT_ACQUIRE | TRAIT_OWNERLESS)) == TRAIT_ACQUIRE)
        scene.contends = CONTENDS_FOR_SYNCHRONIZER;
    if (thread->virtual.serial && thread->id && state != STATE_RUNNING && state != STATE_PAUSED)
        scene.state = STATE_PINNED;
    if (thread->virtual.serial && !thread->id && state == STATE_PAUSED)
        scene.state = STATE_WAITING; /* its frames are missing */
    return scene;
}

/* A park, wait or sleep ends only by a move, but a lock's owner may move meanwhile. */
static inline bool scene_changes_in_place(struct scene scene)
{
    return scene.contends || (scene.state != STATE_WAITING && scene.state != STATE_SLEEPING);
}

static inline bool scene_equals(struct scene a, struct scene b)
{
    return a.stack == b.stack && a.state == b.state && a.idle == b.idle;
}
