import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** Runs the timed threads of several pools side by side: they are hired, then all begin, then all end. */
final class Shift {
    private static final List<Thread> THREADS = new ArrayList<>();
    private static final CountDownLatch BEGUN = new CountDownLatch(1);
    private static final Semaphore ON_DUTY = new Semaphore(0);
    private static volatile boolean over;

    private Shift() {}

    /** Adds a thread that is off duty, and runs body once the shift begins. */
    static void hire(Threads.Body body) {
        THREADS.add(Threads.start(Ledger.OFF_DUTY, () -> {
            BEGUN.await();
            ON_DUTY.release();
            body.run();
        }));
    }

    /** Adds count threads to pool, which take turns at first and second for the whole shift. */
    static void hirePool(String pool, int count, Threads.Body first, Threads.Body second) {
        for (int i = 0; i < count; i++) {
            Ledger ledger = new Ledger(pool);
            hire(() -> ledger.stretch(() -> {
                while (!over) {
                    ledger.first(first);
                    ledger.second(second);
                }
            }));
        }
    }

    static boolean isOver() {
        return over;
    }

    static void begin() throws InterruptedException {
        BEGUN.countDown();
        ON_DUTY.acquire(THREADS.size());
    }

    /** Once this returns, the ledgers are complete. */
    static void end() throws InterruptedException {
        over = true;
        for (Thread thread : THREADS) {
            thread.join();
        }
    }
}
