/* Picks random members of a ConcurrentHashMap's key set. It reads the map's table directly, because an
 * iterator cannot skip members. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* Looks up the map's fields. Call it before the rest. */
bool chm_sampler_init(JNIEnv *jni);

/* Check each set with this before passing it to chm_size or chm_sample. The JDK declares its fields only as
 * Set, and JNI does not check types. Accepts NULL. */
bool chm_is_key_set(JNIEnv *jni, jobject set);

uint32_t chm_size(JNIEnv *jni, jobject set);

struct chm_sampler {
    JNIEnv *jni;
    uint64_t random; /* the state of the random number generator */
    /* Skips empty buckets by reading the heap directly, which needs jvm_init, and samples a huge table even
     * if the chance is 1. If false, a chance of 1 visits every member. */
    bool is_bounded;
    void *context;
};

/* Visits each member with that chance, or with a lower one in a very large table. A visit gets `weight`
 * divided by the actual chance, and a local reference that it need not delete. */
void chm_sample(struct chm_sampler *sampler, jobject set, double chance, double weight,
                void (*visit)(struct chm_sampler *sampler, jobject member, double weight));

/* A random number from 0 up to, but not including, 1. */
double chm_random_fraction(struct chm_sampler *sampler);
