import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Executors of each kind with tasks in their queues. Each has two threads. */
final class Queues {
    static final int THREADS = 2;
    private static final int WAITING = 30;

    /** For each pool, when each of its tasks was submitted and when it began. */
    private static final Map<String, List<long[]>> TASKS = new ConcurrentHashMap<>();

    private Queues() {}

    /** Each pool gets a new task whenever one ends, so about WAITING tasks wait at all times. */
    static void startFlowing() throws InterruptedException {
        flow("q-linked", pool("q-linked", new LinkedBlockingQueue<>()));
        flow("q-array", pool("q-array", new ArrayBlockingQueue<>(99)));
        flow("q-deque", pool("q-deque", new LinkedBlockingDeque<>()));
        flow("q-transfer", pool("q-transfer", new LinkedTransferQueue<>()));
        flow("q-scheduled", scheduled("q-scheduled"));
        flow("q-forkjoin", forkJoin("q-forkjoin", false));
        flow("q-async", forkJoin("q-async", true));
    }

    /** Returns once the queue is full. */
    static void flow(String name, Executor executor) throws InterruptedException {
        Semaphore room = new Semaphore(WAITING + THREADS);
        Threads.start("client", () -> {
            while (true) {
                room.acquire();
                submit(name, executor, 5 * Threads.MS, room::release);
            }
        });
        while (room.availablePermits() > 0) {
            Thread.sleep(1);
        }
    }

    private static void submit(String name, Executor executor, long meanNs, Runnable atEnd) {
        List<long[]> tasks = TASKS.computeIfAbsent(name, key -> new ArrayList<>());
        long[] times = {System.nanoTime(), Long.MAX_VALUE};
        synchronized (tasks) {
            tasks.add(times);
        }
        executor.execute(() -> {
            synchronized (tasks) {
                times[1] = System.nanoTime();
            }
            Threads.parkUntil(Threads.inAbout(meanNs));
            atEnd.run();
        });
    }

    /** The mean length, the tasks a second and the mean wait in ms, between two times since the epoch. */
    static String truth(String name, String startUnixMs, int durationMs) {
        long start =
            System.nanoTime() - (System.currentTimeMillis() - Long.parseLong(startUnixMs)) * Threads.MS;
        long end = start + durationMs * Threads.MS;
        double waitedWithin = 0;
        double waitedByStarted = 0;
        int started = 0;
        List<long[]> tasks = TASKS.get(name);
        synchronized (tasks) {
            for (long[] times : tasks) {
                waitedWithin += Math.max(0, Math.min(times[1], end) - Math.max(times[0], start));
                if (times[1] >= start && times[1] < end) {
                    started++;
                    waitedByStarted += times[1] - times[0];
                }
            }
        }
        return String.format(Locale.ROOT, "%f %f %f", waitedWithin / (end - start),
            started * 1e3 / durationMs, waitedByStarted / started / Threads.MS);
    }

    /** Pools whose workers never finish. */
    static void startStuck() throws InterruptedException {
        stick(pool("s-linked", new LinkedBlockingQueue<>()), 143);
        stick(pool("s-array", new ArrayBlockingQueue<>(9)), 5);
        stick(pool("s-priority", new PriorityBlockingQueue<>(9, (a, b) -> 0)), 7);
        stick(pool("s-transfer", new LinkedTransferQueue<>()), 8);
        stick(forkJoin("s-forkjoin", false), 9);
        stick(pool("s-twins", new LinkedBlockingQueue<>()), 10);
        stick(pool("s-twins", new LinkedBlockingQueue<>()), 11);
        stick(new ThreadPoolExecutor(
                  0, Integer.MAX_VALUE, 1, TimeUnit.HOURS, new SynchronousQueue<>(), named("s-cached")),
            0);

        ScheduledThreadPoolExecutor scheduled = scheduled("s-scheduled");
        stick(scheduled, 12);
        scheduled.schedule(() -> {}, 0, TimeUnit.SECONDS).cancel(false);
        scheduled("s-later").prestartAllCoreThreads();

        ThreadPoolExecutor growing = pool("s-growing", new LinkedBlockingQueue<>());
        growing.setMaximumPoolSize(50); // never reached, since the queue takes every task
        stick(growing, 1);

        @SuppressWarnings({"unchecked", "rawtypes"}) BlockingQueue<Runnable> unknown = new DelayQueue();
        pool("s-unknown", unknown).prestartAllCoreThreads();
        forkFromWorkers(forkJoin("s-forked", false));
    }

    private static void forkFromWorkers(ForkJoinPool pool) throws InterruptedException {
        Semaphore forked = new Semaphore(0);
        stick(pool, 1, 0);
        pool.execute(() -> {
            for (int i = 0; i < 6; i++) {
                ForkJoinTask.adapt(() -> {}).fork();
            }
            forked.release();
            new Semaphore(0).acquireUninterruptibly();
        });
        forked.acquire();
    }

    static void stick(Executor executor, int waiting) throws InterruptedException {
        stick(executor, THREADS, waiting);
    }

    static void stick(Executor executor, int running, int waiting) throws InterruptedException {
        Semaphore started = new Semaphore(0);
        for (int i = 0; i < running; i++) {
            executor.execute(() -> {
                started.release();
                new Semaphore(0).acquireUninterruptibly();
            });
            started.acquire();
        }
        for (int i = 0; i < waiting; i++) {
            executor.execute(() -> {});
        }
    }

    private static ThreadPoolExecutor pool(String name, BlockingQueue<Runnable> queue) {
        return new ThreadPoolExecutor(THREADS, THREADS, 1, TimeUnit.HOURS, queue, named(name));
    }

    /** It holds tasks that are not due during a test. */
    private static ScheduledThreadPoolExecutor scheduled(String name) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(THREADS, named(name));
        for (int i = 0; i < 100; i++) {
            pool.schedule(() -> {}, i == 0 ? Long.MAX_VALUE : i, TimeUnit.DAYS);
        }
        return pool;
    }

    private static ForkJoinPool forkJoin(String name, boolean isAsync) {
        AtomicInteger count = new AtomicInteger();
        return new ForkJoinPool(THREADS, pool -> {
            ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
            thread.setName(name + "-" + count.incrementAndGet());
            return thread;
        }, null, isAsync);
    }

    private static ThreadFactory named(String name) {
        AtomicInteger count = new AtomicInteger();
        return worker -> {
            Thread thread = new Thread(worker, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }
}
