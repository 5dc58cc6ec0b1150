import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Threads named "w-..." that wait for a lock whose owner waits for another. */
final class Chains {
    private static final class Cart {}

    private static final class Prices {}

    private static final Cart CART = new Cart();
    private static final Prices PRICES = new Prices();
    private static final Lock STOCK = new ReentrantLock();
    private static final Lock RATES = new ReentrantLock();
    private static final CountDownLatch NEVER = new CountDownLatch(1);

    private static long stockNs;
    private static long ratesNs;

    private Chains() {}

    private static void startAndAwait(String name, Threads.Body body, Thread.State state) {
        Thread thread = Threads.start(name, body);
        while (thread.getState() != state) {
            Thread.yield();
        }
    }

    /** Returns once a new thread holds the lock, and runs stay. */
    private static void hold(String name, Lock lock, Threads.Body stay) throws InterruptedException {
        CountDownLatch held = new CountDownLatch(1);
        Threads.start(name, () -> {
            lock.lock();
            held.countDown();
            stay.run();
        });
        held.await();
    }

    private static void export() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    private static void compute() {
        while (true) {
            Threads.compute(50_000);
        }
    }

    private static void loadPrices() {
        synchronized (PRICES) {
            STOCK.lock();
        }
    }

    private static void price() {
        synchronized (CART) {
            loadPrices();
        }
    }

    /**
     * Three threads wait for Cart, whose owner waits for Prices, whose owner waits for STOCK, as one more
     * does.
     */
    static void standStill(String ending) throws Exception {
        hold("export-1", STOCK, ending.equals("running") ? Chains::compute : Chains::export);
        startAndAwait("prices-1", Chains::loadPrices, Thread.State.WAITING);
        startAndAwait("cart-1", Chains::price, Thread.State.BLOCKED);
        for (int i = 0; i < 3; i++) {
            startAndAwait("w-web-" + i, Chains::price, Thread.State.BLOCKED);
        }
        startAndAwait("w-stock-1", STOCK::lock, Thread.State.WAITING);
    }

    private static long waitInVain(Lock lock, long meanNs) throws InterruptedException {
        long start = System.nanoTime();
        if (lock.tryLock(Threads.inAbout(meanNs) - start, TimeUnit.NANOSECONDS)) {
            throw new IllegalStateException("the lock was free");
        }
        return System.nanoTime() - start;
    }

    /** Adds a thread to the window that holds Cart, and waits by turns for two locks. */
    static void addAlternating() throws InterruptedException {
        hold("stock-1", STOCK, NEVER::await);
        hold("rates-1", RATES, NEVER::await);
        Window.addThread(() -> {
            Thread waiter;
            synchronized (CART) {
                waiter = Threads.start("t-web", () -> {
                    synchronized (CART) {
                        Threads.sink++;
            }
        });
        while (!Window.isOver()) {
            stockNs += waitInVain(STOCK, 30 * Threads.MS);
            ratesNs += waitInVain(RATES, 10 * Threads.MS);
        }
    }
    waiter.join();
});
}

/** The nanoseconds for which Cart's owner waited for each lock. */
static String truth() {
    return stockNs + " " + ratesNs;
}
}
