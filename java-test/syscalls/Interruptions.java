import java.util.concurrent.atomic.AtomicInteger;

/** Threads that go straight from Java code into short native waits, of every kind in turn. */
final class Interruptions {
    private static final long WORK_NS = 50_000;
    private static final int WAIT_MICROS = 100;
    private static volatile long sink;

    private Interruptions() {}

    /** Returns how many of the waits were interrupted. */
    static int count(String name, int threads, int waitsEach) throws InterruptedException {
        AtomicInteger interrupted = new AtomicInteger();
        Thread[] all = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            all[i] = new Thread(() -> workAndWait(waitsEach, interrupted), name + "-" + i);
            all[i].start();
        }
        for (Thread thread : all) {
            thread.join();
        }
        return interrupted.get();
    }

    private static void workAndWait(int waits, AtomicInteger interrupted) {
        int kinds = Natives.waitKinds();
        for (int i = 0; i < waits; i++) {
            for (long end = System.nanoTime() + WORK_NS; System.nanoTime() < end;) {
                for (int j = 0; j < 100; j++) {
                    sink += j;
                }
            }
            if (!Natives.waitIn(i % kinds, WAIT_MICROS)) {
                interrupted.incrementAndGet();
            }
        }
    }
}
