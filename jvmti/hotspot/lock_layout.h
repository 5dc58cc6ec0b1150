/* Finds out how this JVM lays out monitors and synchronizers. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Fills the global `lock_layout`, and makes jvm_can_read_locks true. Call after heap_layout_init. False if
 * something is missing, which err then names. */
bool lock_layout_init(JNIEnv *jni, struct error *err);
