/* Reports renames at once, by replacing the native method Thread.setNativeName. The JDK calls that method
 * when a live platform thread is renamed; from JDK 21 on, only if the thread renames itself. */
#pragma once

#include <jni.h>
#include <stdbool.h>

#include "base/error.h"

/* Do not call it again after a success: each binding costs the JVM some code cache. */
bool rename_hook_install(JNIEnv *jni, struct error *err);
