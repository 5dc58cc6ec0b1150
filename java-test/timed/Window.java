import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** Runs the timed threads of several pools side by side: they are started, then all begin, then all end. */
final class Window {
    private static final List<Thread> THREADS = new ArrayList<>();
    private static final CountDownLatch BEGUN = new CountDownLatch(1);
    private static final Semaphore RUNNING = new Semaphore(0);
    private static volatile boolean over;

    private Window() {}

    /** Adds a thread that is off duty, and runs body once the window begins. */
    static void addThread(Threads.Body body) {
        THREADS.add(Threads.start(GroundTruth.UNTIMED_NAME, () -> {
            BEGUN.await();
            RUNNING.release();
            body.run();
        }));
    }

    /** Adds count threads to pool, which take turns at first and second for the whole window. */
    static void addPool(String pool, int count, Threads.Body first, Threads.Body second) {
        for (int i = 0; i < count; i++) {
            GroundTruth truth = new GroundTruth(pool);
            addThread(() -> truth.namePeriod(() -> {
                while (!over) {
                    truth.first(first);
                    truth.second(second);
                }
            }));
        }
    }

    static boolean isOver() {
        return over;
    }

    static void begin() throws InterruptedException {
        BEGUN.countDown();
        RUNNING.acquire(THREADS.size());
    }

    /** Once this returns, the truths are complete. */
    static void end() throws InterruptedException {
        over = true;
        for (Thread thread : THREADS) {
            thread.join();
        }
    }
}
