/* The fallback for a JVM whose frames the walker cannot read. The thread wallprof-stacks takes stacks with
 * JVMTI, within a budget, for the sampler's jvm_snapshots. */
#pragma once

#include "base/error.h"

/* For jvm_subscribe. Does nothing if the thread is running. */
bool snapshots_start(struct error *err);

/* For jvm_stop_listening: asks the thread to end, and does not wait. */
void snapshots_quit(void);

/* For jvm_unsubscribe: waits until it has ended. */
void snapshots_stop(void);
