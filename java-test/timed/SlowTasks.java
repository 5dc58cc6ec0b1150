import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** A pool in which one task in 50 is slow. It times each task that takes more than 100 ms. */
final class SlowTasks {
    private static final long SLOW_NS = 100 * Threads.MS;
    private static final LongAdder SLOW_COUNT = new LongAdder();
    private static final LongAdder SLOW_TOTAL_NS = new LongAdder();
    private static final LongAdder REFILL_NS = new LongAdder();
    private static ExecutorService pool;

    private static final class Task implements Runnable {
        private final boolean isSlow;
        private final CountDownLatch done;

        Task(boolean isSlow, CountDownLatch done) {
            this.isSlow = isSlow;
            this.done = done;
        }

        @Override
        public void run() {
            long startNs = System.nanoTime();
            load();
            long refillNs = 0;
            if (isSlow) {
                long loadedNs = System.nanoTime();
                refill();
                refillNs = System.nanoTime() - loadedNs;
                store();
            }
            long lengthNs = System.nanoTime() - startNs;
            if (lengthNs > SLOW_NS) {
                SLOW_COUNT.increment();
                SLOW_TOTAL_NS.add(lengthNs);
                REFILL_NS.add(refillNs);
            }
            done.countDown();
        }
    }

    private SlowTasks() {}

    /** Starts the threads task-1 and so on. */
    static void start(int threads) {
        AtomicInteger count = new AtomicInteger();
        pool = Executors.newFixedThreadPool(threads, work -> {
            Thread thread = new Thread(work, "task-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
        for (int i = 0; i < threads; i++) {
            pool.execute(() -> {});
        }
    }

    /** Runs that many tasks. Returns the slow ones' number, their time and their time in refill, in ms. */
    static String run(int tasks) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(tasks);
        for (int i = 0; i < tasks; i++) {
            pool.execute(new Task(i % 50 == 0, done));
        }
        done.await();
        return SLOW_COUNT.sumThenReset() + " " + SLOW_TOTAL_NS.sumThenReset() / Threads.MS + " "
            + REFILL_NS.sumThenReset() / Threads.MS;
    }

    private static void load() {
        Threads.parkUntil(Threads.inAbout(8 * Threads.MS));
    }

    private static void refill() {
        Threads.parkUntil(Threads.inAbout(200 * Threads.MS));
    }

    private static void store() {
        Threads.parkUntil(Threads.inAbout(80 * Threads.MS));
    }
}
