/* Keeps native threads from attaching to the JVM for a moment.
 *
 * When a running JVM that has virtual threads is first asked for JVMTI, it stops all threads and reads each
 * one's Thread object (VM_SetNotifyJvmtiEventsMode). A thread in AttachCurrentThread that waits for the
 * memory for that object has none yet, and 21 and 25 crash on it. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Makes new calls of AttachCurrentThread wait, and waits for those under way. False, with err set, if they
 * or a pause take seconds. Call attach_gate_open whatever the outcome. Needs vm_structs_open and
 * safe_read_prepare.
 */
bool attach_gate_close(JavaVM *vm, JNIEnv *jni, struct error *err);
void attach_gate_open(JavaVM *vm);
