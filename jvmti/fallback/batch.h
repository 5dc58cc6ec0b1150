/* Takes the stacks and states of a batch of threads. Only the thread wallprof-stacks uses this. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"

struct stack_snapshot {
    int64_t time_ns;
    enum jvm_walk_result result;
    enum jvm_activity activity;
    bool in_native;
    bool truncated;
    uint32_t count;
    struct jvm_frame frames[];
};

/* A sampled thread, with what its latest snapshot found. */
struct batch_target {
    struct jvm_thread thread;
    uint32_t max_frames;
    int64_t cpu_ns; /* just before its latest stack was taken; 0 if the stack must be taken again */
    bool was_runnable;
    struct stack_snapshot *new_snapshot; /* set by batch_take if it took one; the caller frees it */
};

enum { MAX_BATCH = 256 };

/* Call before batch_take, each time that wallprof-stacks starts. */
bool batch_prepare(struct error *err);

/* Takes a snapshot of each target that has run since its last snapshot. Returns early once *quit is set.
 * Returns the nanoseconds for which the whole application may have been stopped. */
int64_t batch_take(JNIEnv *jni, struct batch_target *const *targets, unsigned count,
                   const _Atomic bool *quit);
