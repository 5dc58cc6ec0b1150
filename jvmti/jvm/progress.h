/* Evidence of whether a thread has moved, and whether it ever can. Part of jvmti/jvm.h. All functions here
 * only read. */
#pragma once

#include <stddef.h>

#include "jvmti/jvm/locks.h"

/* The thread's CPU clock, which stays the same exactly as long as the thread does not run. 0 if the thread
 * has ended or has no carrier, or if the kernel's clocks are too coarse to show a short run. Takes about 0.5
 * us.
 */
int64_t jvm_thread_clock_ns(const struct jvm_thread *thread);

/* Whether the kernel has the thread in a wait that has no timeout. False if that cannot be read. Takes about
 * 10 us. */
bool jvm_waits_without_timeout(const struct jvm_thread *thread);

/* Makes a lock from an earlier pass fit for jvm_lock_owner again. False if a GC may have moved it. */
bool jvm_lock_renew(struct jvm_lock *lock);

/* The holders of a pool's connections, as the latest searches for its owners have found them. A thread is
 * stored once for each connection. Returns their number, or 0 unless each connection has one known holder,
 * which is a platform thread. Hold the sampler lock. */
size_t jvm_connection_holders(const struct jvm_lock *pool, struct jvm_thread *holders, size_t capacity);

/* Searches all platform threads for the workers of an executor, which is a result of jvm_executor_address.
 * Returns how many it has stored. */
size_t jvm_executor_workers(uintptr_t executor, struct jvm_thread *workers, size_t capacity);
