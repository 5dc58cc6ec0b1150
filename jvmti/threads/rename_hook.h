/* Hears of renames by standing in for the native method Thread.setNativeName. The JDK calls it for a live
 * platform thread; from 21 on, only if that thread renames itself. */
#pragma once

#include <jni.h>
#include <stdbool.h>

#include "base/error.h"

/* Call until it succeeds, and no more: each binding costs the JVM some code cache. */
bool rename_hook_install(JNIEnv *jni, struct error *err);
