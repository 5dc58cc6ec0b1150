/* Sets up what a recording can do without: see enum jvm_feature. A step can fail for a reason that passes,
 * such as a full heap, so it is tried again until it has succeeded. A feature is used only from then on, so
 * the step may run while threads are sampled. */
#pragma once

#include <jni.h>

/* For each start of a recording. */
void features_prepare(JNIEnv *jni);

/* jvm_poll's share. */
void features_poll(JNIEnv *jni);
