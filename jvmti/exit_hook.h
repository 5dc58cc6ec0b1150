/* Hears of an exit while the collector still runs. HotSpot stops the collector's threads before it sends
 * VMDeath, and a thread that fills the heap after that can get an OutOfMemoryError. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Under Shenandoah, has the JDK call that function after the application's shutdown hooks. Runtime.halt runs
 * no hook, so VMDeath is still needed. May be called again after a failure. */
bool exit_hook_install(JNIEnv *jni, void (*exiting)(void), struct error *err);
