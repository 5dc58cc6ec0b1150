import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Executors whose busy threads all wait at one place. Only some of them lack threads. */
final class BusyPools {
    private static final int SIZE = 3;
    private static final Semaphore ARRIVED = new Semaphore(0);

    private BusyPools() {}

    static void start() throws Exception {
        submit(pool("v-queued", SIZE, new LinkedBlockingQueue<>()), SIZE + 5, BusyPools::awaitReply);
        submit(pool("v-bounded", SIZE, new ArrayBlockingQueue<>(9)), SIZE + 5, BusyPools::awaitReply);
        submit(pool("v-endless", SIZE, new LinkedBlockingQueue<>()), SIZE, BusyPools::awaitReply);
        submit(pool("v-cached", 1000, new SynchronousQueue<>()), SIZE, BusyPools::awaitReply);

        ThreadPoolExecutor stuck = pool("v-stuck", SIZE, new LinkedBlockingQueue<>());
        submit(stuck, SIZE, () -> {});
        submit(stuck, SIZE, BusyPools::awaitReply);
        ARRIVED.acquire(5 * SIZE);
    }

    /**
     * Workers that are named "job-N" in a task of 5 ms. One task at a time runs, or the queue is never
     * empty.
     */
    static void renameInTasks(int isFlooded) {
        ThreadPoolExecutor pool = pool("v-renamed", SIZE * 4, new LinkedBlockingQueue<>());
        pool.setCorePoolSize(SIZE * 4);
        Runnable task = () -> Threads.runOrHalt(() -> {
            String own = Thread.currentThread().getName();
            Thread.currentThread().setName("job-1");
            Thread.sleep(5);
            Thread.currentThread().setName(own);
        });
        pool.prestartAllCoreThreads();
        Threads.start("client", () -> {
            for (int i = 0; i < isFlooded * 200_000; i++) {
                pool.execute(task);
            }
            while (true) {
                pool.submit(task).get();
            }
        });
    }

    private static void awaitReply() {
        ARRIVED.release();
        new CompletableFuture<Void>().join();
    }

    private static void submit(ThreadPoolExecutor pool, int count, Runnable task) {
        for (int i = 0; i < count; i++) {
            pool.execute(task);
        }
    }

    /** Its thread factory wraps each worker, as many do. */
    private static ThreadPoolExecutor pool(String name, int maxSize, BlockingQueue<Runnable> queue) {
        AtomicInteger count = new AtomicInteger();
        return new ThreadPoolExecutor(SIZE, maxSize, 1, TimeUnit.HOURS, queue, worker -> {
            Thread thread = new Thread(() -> worker.run(), name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
    }
}
