#include "profile/frame_rules.h"

#define JUC "java.util.concurrent."
#define TOMCAT "org.apache.tomcat.util."

/* These two are often shaded, as in org.sparkproject.jetty and io.grpc.netty.shaded.io.netty. */
#define JETTY "*jetty."
#define NETTY "*netty."

#define NO_CALLEE ""

/* What loops call to wait. */
#define NEXT_REFERENCE "java.lang.ref.*ReferenceQueue.remove"
#define PARK JUC "locks.LockSupport.park*"
#define SELECT "sun.nio.ch.SelectorImpl.select"
#define SLEEP "java.lang.Thread.sleep*"
#define TAKE JUC "*Queue.take"
#define WAIT "java.lang.Object.wait*"

const struct frame_rule frame_rules[] = {
    {TRAIT_WAIT, "sun.misc.Unsafe.park", NULL},
    {TRAIT_WAIT, "jdk.internal.misc.Unsafe.park", NULL},
    {TRAIT_WAIT, "java.lang.Object.wait*", NULL},
    {TRAIT_WAIT, "java.lang.ref.Reference.waitForReferencePendingList", NULL},
    {TRAIT_WAIT, "java.lang.VirtualThread.park*", NULL},
    {TRAIT_POLL, "sun.nio.ch.Poller.poll", NULL},
    {TRAIT_POLL, "sun.nio.ch.Poller.pollSelector", NULL},
    {TRAIT_UNMOUNT, "jdk.internal.vm.Continuation.doYield", NULL},
    {TRAIT_UNMOUNT, "java.lang.Object.wait0", NULL},
    {TRAIT_UNSEEN, "[overflow]", NULL},
    {TRAIT_UNSEEN, "[unknown: stack*", NULL},
    {TRAIT_UNSEEN, "[unknown: method*", NULL},
    {TRAIT_SLEEP, "java.lang.Thread.sleep*", NULL},
    {TRAIT_ACQUIRE, JUC "locks.AbstractQueuedSynchronizer.acquire*", NULL},
    {TRAIT_ACQUIRE, JUC "locks.AbstractQueuedSynchronizer.doAcquire*", NULL},
    {TRAIT_ACQUIRE, JUC "locks.AbstractQueuedLongSynchronizer.acquire*", NULL},
    {TRAIT_ACQUIRE, JUC "locks.AbstractQueuedLongSynchronizer.doAcquire*", NULL},
    {TRAIT_OWNERLESS, JUC "Semaphore.*", NULL},
    {TRAIT_OWNERLESS, JUC "CountDownLatch.*", NULL},

    /* Idle is decided by the worker loop's frame: a task can wait in the very same leaf. A loop that also
     * runs the tasks needs a callee. docs/idle.md lists what these rows cover. */
    {TRAIT_IDLE, "[no Java frames]", NULL},

    /* The JDK's pools */
    {TRAIT_IDLE, JUC "ThreadPoolExecutor.getTask", NULL},
    {TRAIT_IDLE, JUC "ForkJoinPool.awaitWork", NULL},
    {TRAIT_IDLE, JUC "ForkJoinPool.deactivate", NULL}, /* 25 */
    {TRAIT_IDLE, JUC "ForkJoinPool.runWorker", PARK},  /* 11 */
    {TRAIT_IDLE, JUC "ForkJoinPool.runWorker", NO_CALLEE},
    {TRAIT_IDLE, JUC "ForkJoinPool.scan", NO_CALLEE},
    {TRAIT_IDLE, JUC "DelayScheduler.loop", "jdk.internal.misc.Unsafe.park"},
    {TRAIT_IDLE, "java.util.TimerThread.mainLoop", WAIT},
    {TRAIT_IDLE, "sun.nio.ch.EPollPort$EventHandlerTask.poll", NULL},
    {TRAIT_IDLE, "sun.nio.ch.EPollPort$EventHandlerTask.run", TAKE},

    /* The JDK's service threads */
    {TRAIT_IDLE, "java.lang.ref.Reference.waitForReferencePendingList", NULL},
    {TRAIT_IDLE, "java.lang.ref.Reference.tryHandlePending", WAIT}, /* 8 */
    {TRAIT_IDLE, "java.lang.ref.Finalizer$FinalizerThread.run", NEXT_REFERENCE},
    {TRAIT_IDLE, "jdk.internal.ref.CleanerImpl.run", NEXT_REFERENCE},
    {TRAIT_IDLE, "java.nio.BufferCleaner$CleaningRunnable.run", NEXT_REFERENCE}, /* 26 */
    {TRAIT_IDLE, "java.lang.UNIXProcess.waitForProcessExit", NULL},              /* 8 */
    {TRAIT_IDLE, "java.lang.ProcessHandleImpl.waitForProcessExit0", NULL},
    {TRAIT_IDLE, "java.lang.ProcessHandleImpl$1.run", SLEEP}, /* for a process that is no child */
    {TRAIT_IDLE, "java.lang.VirtualThread.takeVirtualThreadListToUnblock", NULL},
    {TRAIT_IDLE, "sun.nio.ch.Poller.pollLoop", "sun.nio.ch.*Poller.poll"}, /* 21 */
    {TRAIT_IDLE, "sun.nio.ch.Poller.updateLoop", TAKE},                    /* 21 */
    {TRAIT_IDLE, "sun.nio.ch.Poller.pollerLoop", "sun.nio.ch.*Poller.poll"},
    {TRAIT_IDLE, "sun.nio.ch.Poller.subPollerLoop", NULL},
    {TRAIT_IDLE, "sun.nio.fs.LinuxWatchService.poll", NULL},
    {TRAIT_IDLE, "sun.net.www.http.KeepAliveCache.run", SLEEP},
    {TRAIT_IDLE, "sun.net.www.http.KeepAliveStreamCleaner.run", WAIT},
    {TRAIT_IDLE, "sun.net.www.http.KeepAliveStreamCleaner.run", JUC "locks.*ConditionObject.await"},
    {TRAIT_IDLE, "sun.net.httpserver.ServerImpl$Dispatcher.run", SELECT},
    {TRAIT_IDLE, "jdk.internal.net.http.HttpClientImpl$SelectorManager.run", SELECT},
    {TRAIT_IDLE, "sun.rmi.transport.tcp.TCPTransport$AcceptLoop.executeAcceptLoop", "*.accept"},
    {TRAIT_IDLE, "sun.rmi.transport.tcp.TCPTransport.handleMessages", "java.io.*InputStream.read"},
    {TRAIT_IDLE, "sun.rmi.transport.ObjectTable$Reaper.run", NEXT_REFERENCE},
    {TRAIT_IDLE, "sun.rmi.transport.DGCClient$EndpointEntry$RenewCleanThread.run", NEXT_REFERENCE},
    {TRAIT_IDLE, "sun.*.GC$Daemon.run", WAIT},
    {TRAIT_IDLE, "com.sun.jmx.remote.internal.ServerCommunicatorAdmin$Timeout.run", WAIT},

    /* Tomcat. An acceptor that is held back by maxConnections is busy. */
    {TRAIT_IDLE, TOMCAT "threads.ThreadPoolExecutor.getTask", NULL},
    {TRAIT_IDLE, TOMCAT "net.NioEndpoint$Poller.run", SELECT},
    {TRAIT_IDLE, TOMCAT "net.Acceptor.run", "*.serverSocketAccept"},
    {TRAIT_IDLE, "org.apache.catalina.core.StandardServer.await", NULL},
    /* 8.5 and 9 */
    {TRAIT_IDLE, TOMCAT "net.*Endpoint$Acceptor.run", "*.accept"},
    {TRAIT_IDLE, TOMCAT "net.NioBlockingSelector$BlockPoller.run", SELECT},
    {TRAIT_IDLE, TOMCAT "net.AprEndpoint$Poller.run", "org.apache.tomcat.jni.Poll.poll"},
    {TRAIT_IDLE, TOMCAT "net.AprEndpoint$Poller.run", WAIT},
    {TRAIT_IDLE, "org.apache.catalina.core.ContainerBase$ContainerBackgroundProcessor.run", SLEEP},
    {TRAIT_IDLE, "org.apache.coyote.AbstractProtocol$AsyncTimeout.run", SLEEP},
    {TRAIT_IDLE, "org.apache.juli.AsyncFileHandler$LoggerThread.run", JUC "LinkedBlockingDeque.poll"},

    /* Jetty */
    {TRAIT_IDLE, JETTY "util.thread.QueuedThreadPool*.idleJobPoll", NULL},
    {TRAIT_IDLE, JETTY "util.thread.ReservedThreadExecutor$ReservedThread.reservedWait", NULL},
    {TRAIT_IDLE, JETTY "util.thread.ReservedThreadExecutor$ReservedThread.waitForTask", NULL}, /* 12 */
    {TRAIT_IDLE, JETTY "io.ManagedSelector$SelectorProducer.select", NULL},
    {TRAIT_IDLE, JETTY "*ServerConnector.accept", "sun.nio.ch.ServerSocketChannelImpl.accept"},
    {TRAIT_IDLE, JETTY "server.Server.join", NULL},

    /* Netty. The IoHandlers are those of 4.2. */
    {TRAIT_IDLE, NETTY "channel.nio.NioEventLoop.select", NULL},
    {TRAIT_IDLE, NETTY "channel.nio.NioIoHandler.select", NULL},
    {TRAIT_IDLE, NETTY "channel.epoll.EpollEventLoop.epoll*Wait*", NULL},
    {TRAIT_IDLE, NETTY "channel.epoll.EpollIoHandler.epoll*Wait*", NULL},
    {TRAIT_IDLE, NETTY "channel.uring.IoUringIoHandler.submitAndWait*", NULL},
    {TRAIT_IDLE, NETTY "channel.local.LocalIoHandler.run", PARK},
    {TRAIT_IDLE, NETTY "util.concurrent.SingleThreadEventExecutor.takeTask", NULL},
    {TRAIT_IDLE, NETTY "util.concurrent.GlobalEventExecutor.takeTask", NULL},
    {TRAIT_IDLE, NETTY "util.HashedWheelTimer$Worker.waitForNextTick", NULL},
    {TRAIT_IDLE, NETTY "util.ThreadDeathWatcher$Watcher.run", SLEEP},
    {0},
};
