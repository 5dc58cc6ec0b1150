/* Keeps native threads from attaching to the JVM for a moment.
 *
 * When a running JVM that has virtual threads is first asked for JVMTI, it stops all threads and reads each
 * one's Thread object (VM_SetNotifyJvmtiEventsMode). A thread in AttachCurrentThread that is still waiting
 * for the memory for that object has no object yet, and JDK 21 and 25 crash on it. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Makes new calls of AttachCurrentThread wait, and waits for the calls that are under way. False, with err
 * set, if those calls or a JVM pause take seconds. Call attach_gate_open afterwards, even if this fails.
 * Needs connect_open_libjvm and connect_prepare_safe_read. */
bool attach_gate_close(JavaVM *vm, JNIEnv *jni, struct error *err);
void attach_gate_open(JavaVM *vm);
