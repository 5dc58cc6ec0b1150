/* The background thread, named "wallprof", that calls lifecycle_poll while there are recordings. Call these
 * functions with the control lock. They release it while they wait. */
#pragma once

#include "base/error.h"

/* Makes sure that the thread runs. If no recording exists at the next control_unlock, the thread ends. */
bool service_thread_start(struct error *err);

/* Ends the thread for good, because the JVM is exiting. Waits 100 ms at most. */
void service_thread_exit(void);
bool service_thread_has_exited(void);
