/* Finds the peer of the system call in which a thread is blocked, from /proc/self/task/TID/syscall. gVisor
 * has no such file, and a process that is not dumpable may not read its own. */
#pragma once

#include "jvmti/jvm.h"

/* Whether the call's descriptor may have been closed and reused. If there is a sign of that, it has no peer.
 */
enum descriptor_doubt {
    DESCRIPTOR_IS_OPEN,
    DESCRIPTOR_OF_NEW_WAIT, /* it may have been, but only within about a tick */
    DESCRIPTOR_OF_OLD_WAIT,
};

/* Takes 10 to 50 us. Any thread may call it. */
enum jvm_peer_result blocked_call_peer(pid_t tid, enum descriptor_doubt doubt, struct jvm_peer *peer);
