/* Sets up the features that a recording can do without: see enum jvm_feature. The setup can fail for a
 * passing reason, such as a full heap, so it is retried until it succeeds. A feature is not used before then,
 * so its setup may run while threads are being sampled. */
#pragma once

#include <jni.h>

/* Tries all missing features now. jvm_init calls it at the start of each recording. */
void features_prepare(JNIEnv *jni);

/* Tries the missing features if a retry is due. jvm_poll calls it. */
void features_poll(JNIEnv *jni);
