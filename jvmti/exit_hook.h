/* Reports the JVM's exit while the collector is still running. HotSpot stops the collector's threads before
 * it sends VMDeath, and an application thread that fills the heap after that can get an OutOfMemoryError. */
#pragma once

#include <jni.h>

#include "base/error.h"

/* Under Shenandoah, makes the JDK call `exiting` after the application's shutdown hooks. Runtime.halt runs no
 * hooks, so VMDeath is still needed. May be called again after a failure. */
bool exit_hook_install(JNIEnv *jni, void (*exiting)(void), struct error *err);
