import java.util.concurrent.locks.LockSupport;

/** Timed pools that mostly wait. Each method adds one to the window. */
final class Waits {
    private static final Threads.Body SHORT_PARK = () -> Threads.parkUntil(Threads.inAbout(3 * Threads.MS));
    private static final Threads.Body LONG_PARK = () -> Threads.parkUntil(Threads.inAbout(9 * Threads.MS));
    private static final Object MONITOR = new Object();
    private static final int CALLS_TO_COMPILE = 30_000;

    private Waits() {}

    static void sleepAndWait(String pool, int count) {
        Window.addPool(pool, count, () -> Thread.sleep(7), () -> {
            Object own = new Object();
            synchronized (own) {
                own.wait(3);
            }
        });
    }

    /** Both waits have the same sp and pc, and compiled code gets from one to the other in microseconds. */
    static void sameShape(String pool, int count) throws Exception {
        GroundTruth warmUp = new GroundTruth("warm-up");
        Threads.Body noWait = () -> {
            LockSupport.unpark(Thread.currentThread());
            LockSupport.parkNanos(1);
        };
        for (int i = 0; i < CALLS_TO_COMPILE; i++) {
            warmUp.first(noWait);
            warmUp.second(noWait);
        }
        Window.addPool(pool, count, SHORT_PARK, LONG_PARK);
    }

    /** Each thread does its first wait as a member of one pool, and its second as a member of the other. */
    static void renamePerTask(String firstPool, String secondPool, int count) {
        for (int i = 0; i < count; i++) {
            GroundTruth one = new GroundTruth(firstPool);
            GroundTruth other = new GroundTruth(secondPool);
            Window.addThread(() -> {
                while (!Window.isOver()) {
                    one.namePeriod(() -> one.first(SHORT_PARK));
                    other.namePeriod(() -> other.second(LONG_PARK));
                }
            });
        }
    }

    /** One thread that moves once, to a wait of the same shape. */
    static void moveLate(String pool, int stillMs) {
        GroundTruth truth = new GroundTruth(pool);
        Window.addThread(() -> truth.namePeriod(() -> {
            truth.first(() -> Threads.parkUntil(System.nanoTime() + stillMs * Threads.MS));
            while (!Window.isOver()) {
                truth.second(() -> Threads.parkUntil(System.nanoTime() + 200 * Threads.MS));
            }
        }));
    }

    /** The two waits differ only far below their leaves, and each has two tops. */
    static void deep(String pool, int count) {
        Threads.Body twoWaits = () -> {
            SHORT_PARK.run();
            Thread.sleep(2);
        };
        Window.addPool(pool, count, () -> Threads.nest(200, twoWaits), () -> Threads.nest(200, twoWaits));
    }

    /** One thread in lockstep with the clock: a sampler with the same fixed period sees one wait only. */
    static void onPeriod(String pool, int periodMs) {
        long period = periodMs * Threads.MS;
        Window.addPool(
            pool, 1, () -> parkUntilPhase(period, period * 3 / 10), () -> parkUntilPhase(period, 0));
    }

    private static void parkUntilPhase(long period, long phase) {
        long now = System.nanoTime();
        Threads.parkUntil(now + period - Math.floorMod(now - phase, period));
    }

    /** The first wait is for a monitor. Under -Xbatch, enterMonitor is compiled by then. */
    static void contend(String pool, int count) {
        for (int i = 0; i < CALLS_TO_COMPILE; i++) {
            enterMonitor();
        }
        Window.addThread(() -> {
            while (!Window.isOver()) {
                synchronized (MONITOR) {
                    LONG_PARK.run();
                }
                SHORT_PARK.run();
            }
        });
        Window.addPool(pool, count, Waits::enterMonitor, SHORT_PARK);
    }

    private static void enterMonitor() {
        synchronized (MONITOR) {
            Threads.sink++;
        }
    }
}
