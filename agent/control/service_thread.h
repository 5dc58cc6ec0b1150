/* The thread that does the recordings' chores, and the lock under which those and all requests are done.
 * Whoever holds the lock has the turn that jvm.h speaks of. Neither a ticker nor an application thread ever
 * takes it, so it may be held across calls into the JVM. */
#pragma once

#include <stdint.h>

#include "base/error.h"

void control_lock(void);
void control_unlock(void); /* and has the thread look at what has changed */

/* For the exit. A JVM that is halting can hold the thread in service_thread_poll for ever, with the lock.
 * Then this returns false: the caller has the recordings to itself until the process ends, and must not
 * unlock. */
bool service_thread_lock_or_take_over(void);

/* Calls jvm_poll. For the holder of the lock, at a point where the exit may take over the recordings. */
int64_t service_thread_poll(void);

/* The rest need the lock, and give it up while they wait. */

/* Has the thread running, at least until control_unlock. */
bool service_thread_start(struct error *err);

/* Ends it for good, and waits for that only briefly. */
void service_thread_exit(void);
bool service_thread_has_exited(void);
