/* Finds the peer of the system call in which a thread is blocked, from /proc/self/task/TID/syscall. gVisor
 * has no such file, and a process that is not dumpable may not read its own. */
#pragma once

#include "jvmti/jvm.h"

/* Takes about 10 us. Any thread may call it. */
enum jvm_peer_result blocked_call_peer(pid_t tid, struct jvm_peer *peer);
