/* Takes the stacks and states of a batch of threads with JVMTI. For the thread wallprof-stacks. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"

struct snapshot {
    int64_t time_ns;
    enum jvm_walk_result outcome;
    enum jvm_activity activity;
    bool in_native;
    bool truncated;
    uint32_t count;
    struct jvm_frame frames[];
};

/* A thread that is followed, with what the latest look at it found. */
struct target {
    struct jvm_thread thread;
    uint32_t max_frames;
    int64_t cpu_ns; /* just before its latest stack was taken; 0 if the stack must be taken again */
    bool was_busy;
    struct snapshot *fresh; /* set by batch_take if there is news; the caller frees it */
};

enum { MAX_BATCH = 256 };

/* Call before batch_take, each time that the thread starts. */
void batch_prepare(int jdk_version);

/* Takes a snapshot of each target that has run since its last one. Returns early once *quit is set. Returns
 * the time for which it may have held up the whole application. */
int64_t batch_take(JNIEnv *jni, struct target *const *targets, unsigned count, const _Atomic bool *quit);
