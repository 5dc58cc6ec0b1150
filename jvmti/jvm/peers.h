/* Finds the peer of a thread that waits for I/O: what is at the other end of its socket, file or pipe. Part
 * of jvmti/jvm.h. All functions here only read. They look up no name, open none of the application's files,
 * and ask no file system but /proc. */
#pragma once

#include <limits.h>

#include "base/cpu_budget.h"
#include "jvmti/jvm/stacks.h"

enum jvm_peer_kind {
    JVM_PEER_ADDRESS, /* "10.0.0.7:5432", "[::1]:5432", or our own port, as ":8080" */
    JVM_PEER_PATH,    /* "/var/log/app.log", or "@name" for an abstract Unix socket; any bytes but NUL */
    JVM_PEER_UNNAMED, /* one of a few words in brackets, such as "[pipe]" */
};

struct jvm_peer {
    enum jvm_peer_kind kind;
    bool accepted; /* a connection that this process accepted */
    bool is_stdin;
    bool is_inferred; /* the descriptor may have been closed under the wait, and its number reused */
    char text[PATH_MAX];
};

enum jvm_peer_result {
    JVM_PEER_FOUND,
    JVM_PEER_NONE,        /* the wait is on no single descriptor */
    JVM_PEER_HIDDEN,      /* only /proc/self/task/TID/syscall could tell, and that cannot be read */
    JVM_PEER_LATER,       /* the thread or its objects have moved meanwhile; try again */
    JVM_PEER_OVER_BUDGET, /* likewise, try again */
};

/* For a thread whose activity was just found to be JVM_IN_NATIVE, with that fingerprint. While the stack and
 * this number stay the same, so does the peer. Makes no system call. */
uint64_t jvm_peer_stamp(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint);

/* Finds the peer of such a thread.
 *
 * has_just_run says that the thread has run within about a tick. budget limits the reads of /proc, which
 * native libraries' calls need; NULL means no limit. */
enum jvm_peer_result jvm_peer_of_call(const struct jvm_thread *thread,
                                      const struct jvm_fingerprint *fingerprint, bool has_just_run,
                                      struct cpu_budget *budget, struct jvm_peer *peer);

/* Whether a walk that gave JVM_STACK found the thread blocked in native code, or parked on the JDK's poller.
 */
static inline bool jvm_waits_for_io(const struct jvm_stack *stack)
{
    return stack->is_polling || stack->activity == JVM_IN_NATIVE;
}

/* Finds the peer of such a thread, platform or virtual, right after that walk. The caller limits the cost. */
enum jvm_peer_result jvm_peer_of_walk(const struct jvm_thread *thread, const struct jvm_stack *stack,
                                      const struct jvm_fingerprint *fingerprint, struct jvm_peer *peer);
