/* The global sampler lock. It protects the samplers, the signal slots and the live profiles. It is a FIFO
 * ticket lock, so an overloaded timer thread cannot starve the others. Do not call JNI or JVMTI while holding
 * it: they can block for a whole GC pause. */
#pragma once

void sampler_lock_acquire(void);
void sampler_lock_release(void);

/* The rest shares the lock's time fairly between the two kinds of sampling pass.
 *
 * A pass over platform threads holds the lock throughout. A pass over virtual threads calls JNI between any
 * two threads, so it takes the lock once for each. It cannot save samples up for one longer hold: a running
 * thread must be signalled, and a lock's owner be read, at the moment of the sample.
 *
 * If platform passes ran back to back, each virtual thread would thus wait for a whole platform pass. So
 * while a virtual pass is under way, a platform pass first waits for as long as the previous one took. */
void sampler_lock_acquire_for_platform_pass(void);
void sampler_lock_release_after_platform_pass(void);

/* These two mark a pass over virtual threads. They do not take the lock. */
void sampler_lock_begin_vthread_pass(void);
void sampler_lock_end_vthread_pass(void);
