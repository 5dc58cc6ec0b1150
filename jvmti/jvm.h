/* Everything that the agent knows of the JVM, in our own types. The agent includes no other header of jvmti/.
 * It links jvmti/ behind this header, and the unit tests link a fake, so the sampler runs without a JVM.
 *
 * A recording uses the parts in this order:
 *
 *   lifecycle.h   connects to the JVM and finds out how to read it
 *   threads.h     reports each thread's start, renames and end
 *   stacks.h      walks a thread's stack at each tick, and names the frames
 *   locks.h       finds the lock that a thread waits for, and its owner
 *   progress.h    tells whether a waiting thread has moved, and whether it ever can
 *   peers.h       finds the socket or file that a thread waits for
 *   executors.h   reads the queue and the limit of a thread's executor
 *   requests.h    tells which request a thread works on, and its labels
 *   pauses.h      tells when safepoints or a CPU limit stopped the whole JVM
 *   virtual.h     picks the virtual threads to sample, since no event reports them
 *   fallback.h    replaces stacks.h's walks on a JVM whose frames we cannot read
 *
 * There are two kinds of function, and each header says which kind it has:
 *
 *   - A function that "calls into the JVM" uses JNI or JVMTI. The calling thread must be attached to the JVM.
 *     It can block for a whole GC pause, or for good if the JVM exits, so never hold the sampler lock.
 *   - A function that "only reads" copies the JVM's memory with safe_read. It never waits for the JVM, never
 *     writes to its memory, and is harmless on a thread that has ended. Do not call it while SIGSEGV or
 * SIGBUS is blocked, because a read may fault.
 *
 * A "control function" must be called by one thread at a time; the agent holds its control lock for that. No
 * function is signal-safe unless its comment says so. All names are returned in strict UTF-8. */
#pragma once

#include "jvmti/jvm/executors.h"
#include "jvmti/jvm/fallback.h"
#include "jvmti/jvm/lifecycle.h"
#include "jvmti/jvm/locks.h"
#include "jvmti/jvm/pauses.h"
#include "jvmti/jvm/peers.h"
#include "jvmti/jvm/progress.h"
#include "jvmti/jvm/requests.h"
#include "jvmti/jvm/stacks.h"
#include "jvmti/jvm/threads.h"
#include "jvmti/jvm/virtual.h"
