import java.util.concurrent.atomic.AtomicLongArray;

/** The demo: a pool that handles orders, among threads of no interest. Prints where its time really went. */
public final class Shop {
    private static final String[] STEPS = {"queryDatabase", "reserveStock", "renderReceipt"};
    private static final AtomicLongArray STEP_NS = new AtomicLongArray(STEPS.length);
    private static final Object STOCK = new Object();

    private Shop() {}

    public static void main(String[] args) throws InterruptedException {
        Pools.park("idle", 200);
        long end = System.nanoTime() + 3_000 * Threads.MS;
        Thread[] pool = new Thread[4];
        for (int i = 0; i < pool.length; i++) {
            pool[i] = Threads.start("orders-" + (i + 1), () -> handleOrders(end));
        }
        for (Thread thread : pool) {
            thread.join();
        }
        report();
    }

    private static void handleOrders(long end) throws InterruptedException {
        for (long now = System.nanoTime(); now < end;) {
            queryDatabase();
            now = charge(0, now);
            reserveStock();
            now = charge(1, now);
            renderReceipt();
            now = charge(2, now);
        }
    }

    private static void queryDatabase() {
        Threads.parkUntil(Threads.inAbout(30 * Threads.MS));
    }

    private static void reserveStock() throws InterruptedException {
        synchronized (STOCK) {
            Thread.sleep(10);
        }
    }

    private static void renderReceipt() {
        Threads.spinUntil(Threads.inAbout(5 * Threads.MS));
    }

    private static long charge(int step, long since) {
        long now = System.nanoTime();
        STEP_NS.addAndGet(step, now - since);
        return now;
    }

    private static void report() {
        long total = 0;
        for (int i = 0; i < STEPS.length; i++) {
            total += STEP_NS.get(i);
        }
        for (int i = 0; i < STEPS.length; i++) {
            System.out.printf("%6.1f%%  Shop.%s%n", 100.0 * STEP_NS.get(i) / total, STEPS[i]);
        }
    }
}
