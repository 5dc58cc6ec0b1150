/* Tracks the JVM's platform threads and their names, and reports them to the listener of jvm_subscribe. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

#include "jvmti/jvm.h"

/* Fills in the callbacks for ThreadStart and ThreadEnd. */
void thread_events_set_callbacks(jvmtiEventCallbacks *events);

/* ---- Control functions (see jvm.h) */

/* Sets the listener, enables the JVMTI events and reports the threads that exist. With native, native threads
 * are reported too. */
bool thread_events_start(const struct jvm_listener *listener, bool native, struct error *err);

/* Finds the renames and ends that no event reported. Returns the nanoseconds until it should be called again.
 */
int64_t thread_events_poll(JNIEnv *jni);

/* The steps of stopping, in order. Only thread_events_drop_listener does not call into the JVM. */
void thread_events_disable(void);
void thread_events_drop_listener(void);
void thread_events_free(void);

/* True from thread_events_start until thread_events_drop_listener. */
bool thread_events_have_listener(void);

/* ---- Any attached thread may call the rest, at any time. */

/* For the rename hook. */
void thread_events_renamed(JNIEnv *jni, jthread thread, jstring name);

/* While an entry is pinned, the global reference to its Thread object stays valid. thread_entry_pin returns
 * NULL if the thread has ended. */
struct thread_entry;
struct thread_entry *thread_entry_pin(const struct jvm_thread *thread);
jthread thread_entry_object(const struct thread_entry *entry);
void thread_entry_unpin(JNIEnv *jni, struct thread_entry *entry);
