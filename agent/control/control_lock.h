/* The control lock. It protects the recordings and the engines, and its holder may call those functions of
 * jvmti/jvm.h that only one thread at a time may call. Timer threads and application threads never take it,
 * so it may be held across calls into the JVM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void control_lock(void);

/* Also wakes the waiters, so that the service thread sees what has changed. */
void control_unlock(void);

/* Takes the lock for the JVM's exit. A halting JVM can block the holder in control_call_jvm for ever. Then
 * this returns false: the caller has the recordings to itself until the process ends, and must not unlock. */
bool control_lock_or_take_over(void);

/* The rest need the lock. */

/* Releases the lock until a wake-up or the monotonic time time_ns (INT64_MAX for none). May return
 * early. Returns whether there was a wake-up. */
bool control_wait_until(int64_t time_ns);
void control_wake_waiters(void);

/* Runs a function that calls into the JVM. Call it only where the recordings are in a consistent state, since
 * the exit may take them over meanwhile. In that case it never returns. */
void control_call_jvm(void (*call)(void *context), void *context);

/* Calls jvm_poll in that way, and returns its result. */
int64_t control_poll_jvm(void);
