/* The threads that JVMTI does not show: the collector's, the compilers', and those of native libraries. They
 * are found in /proc, under the kernel's names of 15 bytes at most. Only the thread whose turn it is (jvm.h)
 * may call these. */
#pragma once

#include "jvmti/jvm.h"

/* Returns a listener for Java's threads that passes them on to this one, and so learns which to leave out. */
struct jvm_listener other_threads_begin(const struct jvm_listener *listener);

/* Both do nothing unless it has begun. */
void other_threads_poll(void);
void other_threads_end(void);
