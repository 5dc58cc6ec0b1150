/* Hears of the ends of the process for which the JVM sends no VMDeath event: exit() in a host program or a
 * JNI library, -XX:+ExitOnOutOfMemoryError and -XX:+CrashOnOutOfMemoryError. */
#pragma once

#include "base/error.h"

/* Has that function called first, but never in a forked child. May be called again after a failure. */
bool process_exit_watch(void (*exiting)(void), struct error *err);
