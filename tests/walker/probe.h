/* What the parts of the probe share. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Formats a stack as one line "method(file:line)" for each frame, the leaf first. A failed walk gives
 * "!OUTCOME". */
jstring probe_describe(JNIEnv *jni, enum jvm_walk_result outcome, const struct jvm_stack *stack);

struct jvm_thread probe_identify(JNIEnv *jni, jthread thread);
