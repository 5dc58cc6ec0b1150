import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * A pool that always has requests waiting, and a fix for it: a cache takes the place of a lookup under a
 * lock. That raises its throughput, and leaves it as busy as it was.
 */
final class Checkout {
    private static final class Prices {}

    private static final int WORKERS = 4;
    private static final Prices PRICES = new Prices();
    private static final AtomicInteger STARTED = new AtomicInteger();
    private static final ExecutorService POOL = Executors.newFixedThreadPool(WORKERS, work -> {
        Thread thread = new Thread(work, "checkout-" + STARTED.incrementAndGet());
        thread.setDaemon(true);
        return thread;
    });
    private static final LongAdder CHARGE_NS = new LongAdder();
    private static volatile boolean fixed;

    private Checkout() {}

    static void fix() {
        fixed = true;
    }

    /** Returns the microseconds that a request spent in charge, on average. */
    static long serve(int requests) throws Exception {
        CHARGE_NS.reset();
        List<Future<?>> answers = new ArrayList<>();
        for (int i = 0; i < requests; i++) {
            answers.add(POOL.submit(() -> Threads.runOrHalt(Checkout::handle)));
        }
        for (Future<?> answer : answers) {
            answer.get();
        }
        return CHARGE_NS.sum() / requests / Threads.US;
    }

    private static void handle() throws InterruptedException {
        if (fixed) {
            askCache();
        } else {
            price();
        }
        long startNs = System.nanoTime();
        charge();
        CHARGE_NS.add(System.nanoTime() - startNs);
    }

    private static void price() throws InterruptedException {
        synchronized (PRICES) {
            Thread.sleep(30);
        }
    }

    /** Of random length, or the workers would stay in step, and one late tick would find them all here. */
    private static void askCache() throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextInt(1, 20));
    }

    /** The same work either way, but on another line, as after an edit further up. */
    private static void charge() throws InterruptedException {
        if (!fixed) {
            Thread.sleep(30);
        } else {
            Thread.sleep(30);
        }
    }
}
