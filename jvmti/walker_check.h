/* Tests the walker on a JDK version that its tests have not run on. */
#pragma once

#include <jni.h>

#include "base/error.h"

enum walker_check_result {
    WALKER_AGREES,
    WALKER_DIFFERS,
    WALKER_UNCHECKED, /* the check could not run, for a reason that may be temporary */
};

/* Runs two small methods on the calling thread until the JVM has compiled them, for a second at most, and
 * compares the walker's view of their frames with JVMTI's. No other thread is stopped or read. err says why
 * the result is not WALKER_AGREES. Needs layout.jdk and safe_read_init. */
enum walker_check_result walker_check(JNIEnv *jni, bool has_compiler, struct error *err);
