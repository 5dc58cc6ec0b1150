#include "profile/idle/waits.h"

#include <string.h>

#include "base/jdk_names.h"
#include "base/text.h"
#include "profile/stack/frame_rules.h"

#define JUC "java.util.concurrent."

/* The first row that matches decides. */
static const struct {
    const char *function;
    enum wait_kind kind;
} waits[] = {
    {"java.net.ServerSocket.accept", WAIT_LISTEN},
    {"sun.nio.ch.ServerSocket*.accept", WAIT_LISTEN},
    {"sun.security.ssl.SSLServerSocketImpl.accept", WAIT_LISTEN},
    {"java.lang.ref.*ReferenceQueue.remove", WAIT_LISTEN},
    {"sun.nio.fs.AbstractWatchService.take", WAIT_LISTEN},
    {"sun.nio.fs.AbstractWatchService.poll", WAIT_LISTEN},
    {JUC "DelayQueue.take", WAIT_LISTEN},
    {JUC "DelayQueue.poll", WAIT_LISTEN},

    {"sun.nio.ch.SelectorImpl.select", WAIT_SELECT},

    {JUC "*Queue.take", WAIT_QUEUE},
    {JUC "*Queue.poll", WAIT_QUEUE},
    {JUC "*Deque.take*", WAIT_QUEUE},
    {JUC "*Deque.poll*", WAIT_QUEUE},
    {"java.net.DatagramSocket.receive", WAIT_DATAGRAM},
    {"sun.nio.ch.DatagramChannelImpl.receive", WAIT_DATAGRAM},

    {"java.lang.Thread.sleep*", WAIT_SLEEP},
    {JUC "TimeUnit.sleep", WAIT_SLEEP},
    {JUC "locks.LockSupport.parkNanos", WAIT_SLEEP},
    {JUC "locks.LockSupport.parkUntil", WAIT_SLEEP},

    {"java.lang.Object.wait*", WAIT_CONDITION},
    {JUC "TimeUnit.timedWait", WAIT_CONDITION},
    {JUC "locks.*$ConditionObject.await*", WAIT_CONDITION},
    {JUC "locks.LockSupport.park", WAIT_CONDITION},
    {"*.misc.Unsafe.park", WAIT_CONDITION},

    {JUC "CountDownLatch.await", WAIT_LATCH},
    {JUC "Semaphore.*cquire*", WAIT_SEMAPHORE},
    {"java.lang.Thread.join", WAIT_JOIN},
    {JUC "*.awaitTermination", WAIT_JOIN},

    {"java.net.SocketInputStream.*ead*", WAIT_SOCKET_READ},
    {"java.net.Socket$SocketInputStream.*ead*", WAIT_SOCKET_READ},
    {"sun.nio.ch.Socket*InputStream.*ead*", WAIT_SOCKET_READ},
    {"sun.nio.ch.SocketChannelImpl.*ead", WAIT_SOCKET_READ},
    {"java.io.FileInputStream.read*", WAIT_FILE_READ},

    {JUC "*.get", WAIT_FUTURE},
    {JUC "*.join", WAIT_FUTURE},
    {JUC "*.invokeA*", WAIT_FOR_RESULT},
    {JUC "*.await*", WAIT_FOR_RESULT},
    {JUC "*.arrive*", WAIT_FOR_RESULT},
    {JUC "*.exchange", WAIT_FOR_RESULT},
    {JUC "*.put*", WAIT_FOR_RESULT},
    {JUC "*.offer*", WAIT_FOR_RESULT},
    {JUC "*ransfer", WAIT_FOR_RESULT},
    {JUC "ExecutorCompletionService.*", WAIT_FOR_RESULT},
    {JUC "locks.*", WAIT_FOR_RESULT},
    {"java.lang.*Process*.waitFor", WAIT_FOR_RESULT},
    {"sun.nio.ch.*.park", WAIT_FOR_RESULT}, /* a socket's write or connect */
};

enum wait_kind wait_kind_of(const char *function)
{
    if (!is_platform_function(function))
        return strstr(function, ".epollWait") ? WAIT_SELECT : WAIT_NONE; /* a library's own selector */
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        if (frame_pattern_matches(waits[i].function, function))
            return waits[i].kind;
    return WAIT_NONE;
}

bool is_platform_function(const char *function)
{
    if (is_jdk_function(function) || char_is_one_of(*function, "[_/"))
        return true;
    return !strchr(function, '.') || strstr(function, "::") || strstr(function, ".so+") ||
           strstr(function, ".so.");
}
