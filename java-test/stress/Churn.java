import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Short-lived threads as fast as they can be made: "churn-java-N", and "churn-native-1" from native code. */
final class Churn {
    private static final int BATCH = 8;
    private static final AtomicLong BORN = new AtomicLong();
    private static final List<Thread> MAKERS = new ArrayList<>();
    private static volatile boolean running;

    private Churn() {}

    static void start() {
        running = true;
        MAKERS.add(Threads.start("maker", () -> {
            while (running) {
                makeBatch();
            }
        }));
        startNative(1);
    }

    /** So many native threads at a time attach and detach. */
    static void startNative(int threads) {
        running = true;
        for (int i = 0; i < threads; i++) {
            MAKERS.add(Threads.start("maker", () -> {
                while (running) {
                    Natives.visit("churn-native-1", Churn::live, BATCH);
                }
            }));
        }
    }

    /** Returns once that many more threads have lived. */
    static void await(int threads) {
        long goal = BORN.get() + threads;
        while (BORN.get() < goal) {
            LockSupport.parkNanos(Threads.MS);
        }
    }

    static void stop() throws InterruptedException {
        running = false;
        for (Thread maker : MAKERS) {
            maker.join();
        }
        MAKERS.clear();
    }

    private static void makeBatch() {
        Thread[] batch = new Thread[BATCH];
        for (int i = 0; i < BATCH; i++) {
            batch[i] = Threads.start("churn-java-" + i, Churn::live);
        }
        // Races with that thread's end, as the next one does with its start.
        batch[0].setName("churn-java-10");
        batch[BATCH - 1].setName("churn-java-11");
        // A join would inflate a monitor, which the JVM frees so late that it looks like a leak.
        for (Thread thread : batch) {
            while (thread.isAlive()) {
                LockSupport.parkNanos(50 * Threads.US);
            }
        }
    }

    /** A thread ends at once, or just after a wait, or just after running. */
    private static void live() {
        long kind = BORN.incrementAndGet() % 3;
        if (kind == 1) {
            LockSupport.parkNanos(200 * Threads.US);
        } else if (kind == 2) {
            Threads.compute(30_000);
        }
    }
}
