#include "profile/stack/frame_rules.h"

#include <stddef.h>
#include <string.h>

#include "base/special_frames.h"

#define JUC "java.util.concurrent."
#define SPRING "org.springframework."
#define TOMCAT "org.apache.tomcat.util."

/* These two are often shaded, as in org.sparkproject.jetty and io.grpc.netty.shaded.io.netty. */
#define JETTY "*jetty."
#define NETTY "*netty."

#define NO_CALLEE ""

/* The methods that worker loops call to wait. */
#define NEXT_REFERENCE "java.lang.ref.*ReferenceQueue.remove"
#define PARK JUC "locks.LockSupport.park*"
#define SELECT "sun.nio.ch.SelectorImpl.select"
#define SLEEP "java.lang.Thread.sleep*"
#define TAKE JUC "*Queue.take"
#define WAIT "java.lang.Object.wait*"

const struct frame_rule frame_rules[] = {
    {STACK_FLAG_WAIT, "sun.misc.Unsafe.park", NULL},
    {STACK_FLAG_WAIT, "jdk.internal.misc.Unsafe.park", NULL},
    {STACK_FLAG_WAIT, "java.lang.Object.wait*", NULL},
    {STACK_FLAG_WAIT, "java.lang.ref.Reference.waitForReferencePendingList", NULL},
    {STACK_FLAG_WAIT, "java.lang.VirtualThread.park*", NULL},
    {STACK_FLAG_POLL, "sun.nio.ch.Poller.poll", NULL},
    {STACK_FLAG_POLL, "sun.nio.ch.Poller.pollSelector", NULL},
    {STACK_FLAG_UNMOUNT, "jdk.internal.vm.Continuation.doYield", NULL},
    {STACK_FLAG_UNMOUNT, "java.lang.Object.wait0", NULL},
    {STACK_FLAG_UNSEEN, OVERFLOW_NAME, NULL},
    {STACK_FLAG_UNSEEN, UNKNOWN_FRAME_PREFIX ": stack*", NULL},
    {STACK_FLAG_UNSEEN, UNKNOWN_FRAME_PREFIX ": method*", NULL},
    {STACK_FLAG_SLEEP, "java.lang.Thread.sleep*", NULL},
    {STACK_FLAG_ACQUIRE, JUC "locks.AbstractQueuedSynchronizer.acquire*", NULL},
    {STACK_FLAG_ACQUIRE, JUC "locks.AbstractQueuedSynchronizer.doAcquire*", NULL},
    {STACK_FLAG_ACQUIRE, JUC "locks.AbstractQueuedLongSynchronizer.acquire*", NULL},
    {STACK_FLAG_ACQUIRE, JUC "locks.AbstractQueuedLongSynchronizer.doAcquire*", NULL},
    {STACK_FLAG_OWNERLESS, JUC "Semaphore.*", NULL},
    {STACK_FLAG_OWNERLESS, JUC "CountDownLatch.*", NULL},
    {STACK_FLAG_RESULT, JUC "FutureTask.awaitDone", NULL},
    {STACK_FLAG_RESULT, JUC "CompletableFuture$Signaller.block", NULL},
    {STACK_FLAG_RESULT, JUC "ForkJoinTask.*", PARK},
    {STACK_FLAG_RESULT, JUC "ForkJoinTask.*", WAIT}, /* 8 and 11 */
    {STACK_FLAG_RESULT, "java.lang.Thread.join", NULL},
    {STACK_FLAG_RESULT, "jdk.internal.misc.ThreadFlock.awaitAll", NULL},
    {STACK_FLAG_CONNECTION, "*hikari.util.ConcurrentBag.borrow", JUC "SynchronousQueue.poll"},
    {STACK_FLAG_CONNECTION, "*dbcp2.PoolingDataSource.getConnection", "*ObjectPool.borrowObject"},

    /* Idle is decided by the worker loop's frame: a task can wait in the very same leaf. A loop that also
     * runs the tasks needs a callee. docs/idle.md lists what these rows cover. */
    {STACK_FLAG_ALWAYS_IDLE, NO_JAVA_FRAMES_FRAME, NULL},

    /* The JDK's pools */
    {STACK_FLAG_IDLE, JUC "ThreadPoolExecutor.getTask", NULL},
    {STACK_FLAG_IDLE, JUC "ForkJoinPool.awaitWork", NULL},
    {STACK_FLAG_IDLE, JUC "ForkJoinPool.deactivate", NULL}, /* 25 */
    {STACK_FLAG_IDLE, JUC "ForkJoinPool.runWorker", PARK},  /* 11 */
    {STACK_FLAG_IDLE, JUC "ForkJoinPool.runWorker", NO_CALLEE},
    {STACK_FLAG_IDLE, JUC "ForkJoinPool.scan", NO_CALLEE},
    {STACK_FLAG_IDLE, JUC "DelayScheduler.loop", "jdk.internal.misc.Unsafe.park"},
    {STACK_FLAG_IDLE, "java.util.TimerThread.mainLoop", WAIT},
    {STACK_FLAG_IDLE, "sun.nio.ch.EPollPort$EventHandlerTask.poll", NULL},
    {STACK_FLAG_IDLE, "sun.nio.ch.EPollPort$EventHandlerTask.run", TAKE},

    /* The JDK's service threads */
    {STACK_FLAG_IDLE, "java.lang.ref.Reference.waitForReferencePendingList", NULL},
    {STACK_FLAG_IDLE, "java.lang.ref.Reference.tryHandlePending", WAIT}, /* 8 */
    {STACK_FLAG_IDLE, "java.lang.ref.Finalizer$FinalizerThread.run", NEXT_REFERENCE},
    {STACK_FLAG_IDLE, "jdk.internal.ref.CleanerImpl.run", NEXT_REFERENCE},
    {STACK_FLAG_IDLE, "java.nio.BufferCleaner$CleaningRunnable.run", NEXT_REFERENCE}, /* 26 */
    {STACK_FLAG_IDLE, "java.lang.UNIXProcess.waitForProcessExit", NULL},              /* 8 */
    {STACK_FLAG_IDLE, "java.lang.ProcessHandleImpl.waitForProcessExit0", NULL},
    {STACK_FLAG_IDLE, "java.lang.ProcessHandleImpl$1.run", SLEEP}, /* for a process that is not a child */
    {STACK_FLAG_IDLE, "java.lang.VirtualThread.takeVirtualThreadListToUnblock", NULL},
    {STACK_FLAG_IDLE, "sun.nio.ch.Poller.pollLoop", "sun.nio.ch.*Poller.poll"}, /* 21 */
    {STACK_FLAG_IDLE, "sun.nio.ch.Poller.updateLoop", TAKE},                    /* 21 */
    {STACK_FLAG_IDLE, "sun.nio.ch.Poller.pollerLoop", "sun.nio.ch.*Poller.poll"},
    {STACK_FLAG_IDLE, "sun.nio.ch.Poller.subPollerLoop", NULL},
    {STACK_FLAG_IDLE, "sun.nio.fs.LinuxWatchService.poll", NULL},
    {STACK_FLAG_IDLE, "sun.net.www.http.KeepAliveCache.run", SLEEP},
    {STACK_FLAG_IDLE, "sun.net.www.http.KeepAliveStreamCleaner.run", WAIT},
    {STACK_FLAG_IDLE, "sun.net.www.http.KeepAliveStreamCleaner.run", JUC "locks.*ConditionObject.await"},
    {STACK_FLAG_IDLE, "sun.net.httpserver.ServerImpl$Dispatcher.run", SELECT},
    {STACK_FLAG_IDLE, "jdk.internal.net.http.HttpClientImpl$SelectorManager.run", SELECT},
    {STACK_FLAG_IDLE, "sun.rmi.transport.tcp.TCPTransport$AcceptLoop.executeAcceptLoop", "*.accept"},
    {STACK_FLAG_IDLE, "sun.rmi.transport.tcp.TCPTransport.handleMessages", "java.io.*InputStream.read"},
    {STACK_FLAG_IDLE, "sun.rmi.transport.ObjectTable$Reaper.run", NEXT_REFERENCE},
    {STACK_FLAG_IDLE, "sun.rmi.transport.DGCClient$EndpointEntry$RenewCleanThread.run", NEXT_REFERENCE},
    {STACK_FLAG_IDLE, "jdk.jfr.internal.consumer.ChunkParser.awaitUpdatedHeader", NULL},
    {STACK_FLAG_IDLE, "sun.*.GC$Daemon.run", WAIT},
    {STACK_FLAG_IDLE, "com.sun.jmx.remote.internal.ServerCommunicatorAdmin$Timeout.run", WAIT},

    /* Tomcat. An acceptor that is held back by maxConnections is busy. */
    {STACK_FLAG_IDLE, TOMCAT "threads.ThreadPoolExecutor.getTask", NULL},
    {STACK_FLAG_IDLE, TOMCAT "net.NioEndpoint$Poller.run", SELECT},
    {STACK_FLAG_IDLE, TOMCAT "net.Acceptor.run", "*.serverSocketAccept"},
    {STACK_FLAG_IDLE, "org.apache.catalina.core.StandardServer.await", NULL},
    /* 8.5 and 9 */
    {STACK_FLAG_IDLE, TOMCAT "net.*Endpoint$Acceptor.run", "*.accept"},
    {STACK_FLAG_IDLE, TOMCAT "net.NioBlockingSelector$BlockPoller.run", SELECT},
    {STACK_FLAG_IDLE, TOMCAT "net.AprEndpoint$Poller.run", "org.apache.tomcat.jni.Poll.poll"},
    {STACK_FLAG_IDLE, TOMCAT "net.AprEndpoint$Poller.run", WAIT},
    {STACK_FLAG_IDLE, "org.apache.catalina.core.ContainerBase$ContainerBackgroundProcessor.run", SLEEP},
    {STACK_FLAG_IDLE, "org.apache.coyote.AbstractProtocol$AsyncTimeout.run", SLEEP},
    {STACK_FLAG_IDLE, "org.apache.juli.AsyncFileHandler$LoggerThread.run", JUC "LinkedBlockingDeque.poll"},

    /* Jetty */
    {STACK_FLAG_IDLE, JETTY "util.thread.QueuedThreadPool*.idleJobPoll", NULL},
    {STACK_FLAG_IDLE, JETTY "util.thread.ReservedThreadExecutor$ReservedThread.reservedWait", NULL},
    {STACK_FLAG_IDLE, JETTY "util.thread.ReservedThreadExecutor$ReservedThread.waitForTask", NULL}, /* 12 */
    {STACK_FLAG_IDLE, JETTY "io.ManagedSelector$SelectorProducer.select", NULL},
    {STACK_FLAG_IDLE, JETTY "*ServerConnector.accept", "sun.nio.ch.ServerSocketChannelImpl.accept"},
    {STACK_FLAG_IDLE, JETTY "server.Server.join", NULL},
    /* Before 12, only the stack tells this thread from the one that has begun the connection's next request.
     */
    {STACK_FLAG_AFTER_REQUEST, JETTY "server.HttpConnection.onFillable", "*.fillInterested"},
    {STACK_FLAG_AFTER_REQUEST, JETTY "server.HttpConnection.onFillable", "*.setCurrentConnection"},

    /* Spring's message listeners, whose loops lie too far from their waits to be inferred */
    {STACK_FLAG_IDLE, SPRING "jms.listener.AbstractPollingMessageListenerContainer.receiveMessage", NULL},
    {STACK_FLAG_IDLE, SPRING "amqp.rabbit.listener.BlockingQueueConsumer.nextMessage", NULL},
    {STACK_FLAG_IDLE, SPRING "kafka.listener.KafkaMessageListenerContainer$ListenerConsumer.doPoll", NULL},

    /* Netty. The IoHandlers are those of 4.2. */
    {STACK_FLAG_IDLE, NETTY "channel.nio.NioEventLoop.select", NULL},
    {STACK_FLAG_IDLE, NETTY "channel.nio.NioIoHandler.select", NULL},
    {STACK_FLAG_IDLE, NETTY "channel.epoll.EpollEventLoop.epoll*Wait*", NULL},
    {STACK_FLAG_IDLE, NETTY "channel.epoll.EpollIoHandler.epoll*Wait*", NULL},
    {STACK_FLAG_IDLE, NETTY "channel.uring.IoUringIoHandler.submitAndWait*", NULL},
    {STACK_FLAG_IDLE, NETTY "channel.local.LocalIoHandler.run", PARK},
    {STACK_FLAG_IDLE, NETTY "util.concurrent.SingleThreadEventExecutor.takeTask", NULL},
    {STACK_FLAG_IDLE, NETTY "util.concurrent.GlobalEventExecutor.takeTask", NULL},
    {STACK_FLAG_IDLE, NETTY "util.HashedWheelTimer$Worker.waitForNextTick", NULL},
    {STACK_FLAG_IDLE, NETTY "util.ThreadDeathWatcher$Watcher.run", SLEEP},
    {0},
};

/* After a mismatch it is enough to let the latest '*' take one more character. */
bool frame_pattern_matches(const char *pattern, const char *function)
{
    const char *after_star = NULL;
    const char *taken_to = NULL;
    while (*function) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken_to = function;
        } else if (*pattern == *function) {
            pattern++;
            function++;
        } else if (after_star) {
            pattern = after_star;
            function = ++taken_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
