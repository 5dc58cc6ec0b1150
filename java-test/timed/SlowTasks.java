import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** A pool in which one task in 50 is slow, and takes 140 ms or more. It times those. */
final class SlowTasks {
    /** A task that is held up for this long may count as slow, given the error of two ticks. */
    private static final long HELD_UP_NS = 80 * Threads.MS;
    private static final LongAdder LOAD_NS = new LongAdder();
    private static final LongAdder STORE_NS = new LongAdder();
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
            long loadedNs = System.nanoTime();
            if (isSlow || loadedNs - startNs > HELD_UP_NS) {
                LOAD_NS.add(loadedNs - startNs);
            }
            if (isSlow) {
                refill();
                long refilledNs = System.nanoTime();
                store();
                REFILL_NS.add(refilledNs - loadedNs);
                STORE_NS.add(System.nanoTime() - refilledNs);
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

    /** Runs that many tasks. Returns the slow ones' time in load, refill and store, in ms. */
    static String run(int tasks) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(tasks);
        for (int i = 0; i < tasks; i++) {
            pool.execute(new Task(i % 50 == 0, done));
        }
        done.await();
        return LOAD_NS.sumThenReset() / Threads.MS + " " + REFILL_NS.sumThenReset() / Threads.MS + " "
            + STORE_NS.sumThenReset() / Threads.MS;
    }

    /** Puts that many workers into a task that does not end. */
    static void hold(int threads) throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            pool.submit(() -> {
                begun.countDown();
                Thread.sleep(Long.MAX_VALUE);
                return null;
            });
        }
        begun.await();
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
