import java.nio.channels.AsynchronousChannelGroup;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Each kind of pool in the JDK, with an idle worker and a stuck one. */
final class JdkPools {
    /** A timer that is collected ends its thread. */
    private static final Timer[] TIMERS = {new Timer("empty-timer"), new Timer("set-timer"), new Timer()};

    private JdkPools() {}

    /** A worker whose queue never lets it wait. */
    static void spinInGetTask(String name) {
        BlockingQueue<Runnable> queue = new LinkedBlockingQueue<Runnable>() {
            private static final long serialVersionUID = 1;

            @Override
            public Runnable take() {
                Threads.compute(100_000);
                return null;
            }
        };
        new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, queue, task -> new Thread(task, name))
            .prestartCoreThread();
    }

    static void start() throws Exception {
        occupy("fixed", Executors.newFixedThreadPool(2, named("fixed")));
        occupy("cached", Executors.newCachedThreadPool(named("cached")));
        ScheduledExecutorService scheduled = Executors.newScheduledThreadPool(2, named("scheduled"));
        scheduled.schedule(() -> {}, 1, TimeUnit.HOURS);
        occupy("scheduled", scheduled);
        startForkJoin();
        TIMERS[1].schedule(timerTask(() -> {}), TimeUnit.HOURS.toMillis(1));
        Stuck.on("timer", task -> TIMERS[2].schedule(timerTask(task), 0));
        AsynchronousChannelGroup.withFixedThreadPool(2, named("channels"));
    }

    private static void startForkJoin() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(4);
        Stuck.on("fork-take", pool);
        pool.execute(() -> Stuck.in("fork-join", () -> ForkJoinTask.adapt(() -> {}).join()));
        Stuck.await();
        pool.execute(() -> Stuck.in("fork-managed", () -> new CompletableFuture<>().get()));
        Stuck.await();
        // A wait for the task itself could run it in this thread.
        CompletableFuture.runAsync(() -> Thread.currentThread().setName("fork"), pool).get();
        if (pool instanceof ScheduledExecutorService) {
            ((ScheduledExecutorService) pool).schedule(() -> {}, 1, TimeUnit.HOURS);
        }
    }

    private static void occupy(String name, ExecutorService pool) throws Exception {
        Stuck.on(name, pool);
        pool.submit(() -> {}).get();
    }

    static ThreadFactory named(String name) {
        return task -> new Thread(task, name);
    }

    private static TimerTask timerTask(Runnable task) {
        return new TimerTask() {
            @Override
            public void run() {
                task.run();
            }
        };
    }
}
