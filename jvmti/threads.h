/* Follows the JVM's platform threads and their names for the listener of jvm_watch. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

void threads_set_callbacks(jvmtiEventCallbacks *events);

/* Any attached thread may call it, at any time. */
void threads_renamed(JNIEnv *jni, jthread thread, jstring name);

/* jvm_poll's share. Returns the time after which it should be called again. */
int64_t threads_poll(JNIEnv *jni);
