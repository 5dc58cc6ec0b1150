/* The JDK's methods that wait, by what their callers usually wait for. */
#pragma once

#include <stdbool.h>

enum wait_kind {
    WAIT_NONE,
    WAIT_FOR_RESULT, /* a lock, a put: never idle */
    WAIT_FUTURE,
    WAIT_LISTEN, /* accept, a reference queue, a delay queue: nothing else ends such a wait but new work */
    WAIT_SELECT,
    WAIT_QUEUE,     /* take or poll: for work, but also for a reply or a pooled object */
    WAIT_DATAGRAM,  /* for a request or a reply, but never for a lock or a pooled object */
    WAIT_CONDITION, /* Object.wait, Condition.await, park: for anything */
    WAIT_SLEEP,
    WAIT_LATCH,
    WAIT_SEMAPHORE,
    WAIT_JOIN,
    WAIT_SOCKET_READ,
    WAIT_FILE_READ,
    WAIT_KINDS, /* at most 16 */
};

enum wait_kind wait_kind_of(const char *function);

/* Whether the function is the JDK's, or is no Java method. A stack waits in the outermost method with a kind
 * that has only such functions below it. */
bool is_platform_function(const char *function);
