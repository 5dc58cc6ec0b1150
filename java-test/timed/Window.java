import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/**
 * The measured window of a test. Timed threads are added first; then all begin together, and all end
 * together.
 */
final class Window {
    private static final List<Thread> THREADS = new ArrayList<>();
    private static final CountDownLatch BEGUN = new CountDownLatch(1);
    private static final Semaphore RUNNING = new Semaphore(0);
    private static volatile boolean over;

    private Window() {}

    /** Adds a thread that runs body once the window begins. Until then its name matches no filter. */
    static void addThread(Threads.Body body) {
        THREADS.add(Threads.start(GroundTruth.UNTIMED_NAME, () -> {
            BEGUN.await();
            RUNNING.release();
            body.run();
        }));
    }

    /** Adds count threads to pool, which alternate between first and second for the whole window. */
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

    /** Once this returns, the GroundTruth of each thread is complete. */
    static void end() throws InterruptedException {
        over = true;
        for (Thread thread : THREADS) {
            thread.join();
        }
    }
}
