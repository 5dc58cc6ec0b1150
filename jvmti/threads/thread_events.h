/* Follows the JVM's platform threads and their names for the listener of jvm_subscribe. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

#include "jvmti/jvm.h"

void threads_set_callbacks(jvmtiEventCallbacks *events);

/* Any attached thread may call it, at any time. */
void threads_renamed(JNIEnv *jni, jthread thread, jstring name);

/* jvm_poll's share. Returns the time after which it should be called again. */
int64_t threads_poll(JNIEnv *jni);

/* True from jvm_subscribe to jvm_stop_listening. */
bool threads_are_watched(void);

/* A pin keeps the reference to a watched thread's Thread object valid. threads_pin gives NULL if the thread
 * has ended. Any attached thread may call these. */
struct thread_entry;
struct thread_entry *threads_pin(const struct jvm_thread *thread);
jthread threads_object(const struct thread_entry *entry);
void threads_unpin(JNIEnv *jni, struct thread_entry *entry);
