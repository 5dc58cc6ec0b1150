import java.util.concurrent.CountDownLatch;

/** A hot method without a safepoint, inlined beside a cheap one that has a call, and so a safepoint. */
final class Inlined {
    private static final Runnable[] CALLS = {() -> {}, () -> {}, () -> {}, () -> {}};
    private static volatile long sink;

    private Inlined() {}

    private static long hot(long seed) {
        long x = seed;
        for (int i = 0; i < 400; i++) {
            x = x * 6364136223846793005L + 1;
            x ^= x >>> 29;
        }
        return x;
    }

    private static void cheap(int i) {
        CALLS[i & 3].run();
    }

    private static long batch(long seed) {
        long x = seed;
        for (int i = 0; i < 200; i++) {
            x = hot(x);
            cheap(i);
        }
        return x;
    }

    /** Returns once batch is compiled, provided that the JVM runs with -Xbatch. */
    static void start(String name) throws InterruptedException {
        CountDownLatch warm = new CountDownLatch(2000);
        Threads.start(name, () -> {
            while (true) {
                sink = batch(sink);
                warm.countDown();
            }
        });
        warm.await();
    }
}
