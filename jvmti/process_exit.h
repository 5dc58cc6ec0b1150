/* Reports the exits for which the JVM sends no VMDeath event: exit() in a host program or a
 * JNI library, -XX:+ExitOnOutOfMemoryError and -XX:+CrashOnOutOfMemoryError. */
#pragma once

#include "base/error.h"

/* Arranges for `exiting` to be called before such an exit, but never in a forked child. May be called again
 * after a failure. */
bool process_exit_watch(void (*exiting)(void), struct error *err);
