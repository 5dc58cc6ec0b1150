/* Finds virtual threads in the JDK's thread containers: the root, each executor's, and each structured
 * scope's. */
#pragma once

#include <jvmti.h>

#include "jvmti/vthread/chm_sampler.h"

/* Call before the rest, once virtual threads are in use. Only the first success has an effect. */
bool containers_learn(JNIEnv *jni);

/* False with -Djdk.trackAllThreads=false. */
bool containers_hold_all(void);

/* The containers that are too large to be left to chance. Starts zeroed. */
struct large_sets {
    unsigned count;
    jweak sets[32];
    int64_t next_sweep_ns;
    bool sweeps_see_all;
};

void large_sets_clear(JNIEnv *jni, struct large_sets *large);

struct container_visitor {
    void *context;
    void (*visit)(void *context, JNIEnv *jni, jthread thread, double weight);
};

/* Visits each virtual thread with about that chance. large is kept from one draw to the next. */
void containers_draw(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random,
                     struct large_sets *large);

/* Visits all. Needs only jvm_connect and containers_learn. */
void containers_visit_all(JNIEnv *jni, const struct container_visitor *visitor);
