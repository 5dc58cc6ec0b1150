/* Draws members of a ConcurrentHashMap's key set, without its iterator: that could not skip. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* Call before the rest. */
bool hash_set_learn(JNIEnv *jni);

/* The rest take only such a set. The JDK's fields promise no more than a Set, and JNI checks nothing. Accepts
 * NULL. */
bool hash_set_is_one(JNIEnv *jni, jobject set);

struct draw {
    JNIEnv *jni;
    uint64_t random;
    bool skims; /* looks for empty slots without JNI, which needs jvm_init; it then bounds the slots too */
    void *context;
};

uint32_t hash_set_size(JNIEnv *jni, jobject set);

/* Visits each member with that chance or, in a very large table, a lower one. A visit gets weight divided by
 * the chance, and a local reference that it need not free. */
void hash_set_draw(struct draw *draw, jobject set, double chance, double weight,
                   void (*visit)(struct draw *draw, jobject member, double weight));

/* A number from 0 to below 1. */
double draw_fraction(struct draw *draw);
