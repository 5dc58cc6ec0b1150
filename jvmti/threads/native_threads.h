/* Reports the threads that JVMTI does not show: the collector's, the compilers', and those of native
 * libraries. They are found in /proc/self/task, under the kernel's names of 15 bytes at most. These are
 * control functions (see jvm.h). */
#pragma once

#include "jvmti/jvm.h"

/* Returns the listener to use for Java threads. It forwards to `listener`, and notes which tids belong to
 * Java threads, so that the poll leaves them out. */
struct jvm_listener native_threads_begin(const struct jvm_listener *listener);

/* Both do nothing before native_threads_begin. */
void native_threads_poll(void);
void native_threads_end(void);
