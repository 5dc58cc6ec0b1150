import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.util.concurrent.TimeUnit;
import shaded.netty.channel.epoll.EpollEventLoop;

/** Each kind of Netty's loops, with an idle thread and a stuck one. */
final class NettyLoops {
    private NettyLoops() {}

    static void startStuck() throws Exception {
        occupy("nio", new NioEventLoopGroup(2));
        occupy("executor", new DefaultEventExecutorGroup(2));
        GlobalEventExecutor.INSTANCE.schedule(() -> {}, 1, TimeUnit.HOURS);
        Threads.start("epoll", () -> EpollEventLoop.epollWaitNoTimerChange(Threads::parkForever));
        Stuck.on("epoll", task -> Threads.start("epoll", () -> EpollEventLoop.processReady(task)));
        new HashedWheelTimer().start();
        Stuck.on(
            "wheel", task -> new HashedWheelTimer().newTimeout(timeout -> task.run(), 0, TimeUnit.SECONDS));
    }

    /** A group gives tasks to its loops in rotation. */
    private static void occupy(String name, EventExecutorGroup group) throws Exception {
        Stuck.on(name, group);
        group.submit(() -> {}).get();
    }
}
