/* Starts and stops wallprof-stacks, the thread that takes stacks with JVMTI when the stack walker cannot read
 * the JVM's frames. jvmti/jvm/fallback.h has the sampler's side. */
#pragma once

#include "base/error.h"

/* Does nothing if the thread is running already. */
bool snapshots_start(struct error *err);

/* Asks the thread to end, and does not wait. Does not call into the JVM. */
void snapshots_request_stop(void);

/* Ends the thread and waits for it. */
void snapshots_stop(void);
