/* Fills vthread_layout. On failure err names what is missing, and the call may be repeated. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Finds the class VirtualThread, for jvm_virtual_in_use. Call after heap_layout_init, on JDK 19 and later. */
bool vthread_class_init(JNIEnv *jni, struct error *err);

/* Fills the rest. Call after lock_layout_init, once virtual threads are in use. Only the first success has an
 * effect. */
bool vthread_layout_init(JNIEnv *jni, struct error *err);
