import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** Starts threads and makes them wait or spin. */
final class Threads {
    static final long US = 1_000;
    static final long MS = 1_000_000;

    /** Keeps the compiler from dropping a computation. */
    static long sink;

    /** A thread's work. Anything that it throws ends the JVM with a trace and code 1. */
    interface Body {
        void run() throws Exception;
    }

    private Threads() {}

    /** Starts a daemon thread. */
    static Thread start(String name, Body body) {
        Thread thread = new Thread(null, () -> runOrHalt(body), name, 512 * 1024);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Starts a thread that waits for ever, and returns once it does. */
    static Thread startParked(String name) {
        Thread thread = start(name, Threads::parkForever);
        awaitBlocked(thread);
        return thread;
    }

    static void awaitBlocked(Thread thread) {
        while (thread.getState() == Thread.State.RUNNABLE) {
            LockSupport.parkNanos(50 * US);
        }
    }

    static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }

    static void parkUntil(long deadlineNs) {
        for (long left = deadlineNs - System.nanoTime(); left > 0; left = deadlineNs - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    /** Reads the clock seldom, so that nearly all of the time is in Java code. */
    static void spinUntil(long deadlineNs) {
        while (System.nanoTime() < deadlineNs) {
            compute(50_000);
        }
    }

    /** A round takes a nanosecond or two. */
    static void compute(int rounds) {
        long value = sink | 1;
        for (int i = 0; i < rounds; i++) {
            value = value * 31 ^ value >>> 7;
        }
        sink = value;
    }

    /** Runs body under that many frames of this method. */
    static void nest(int frames, Body body) throws Exception {
        if (frames > 1) {
            nest(frames - 1, body);
        } else {
            body.run();
        }
    }

    /** A random moment, meanNs from now on average. Random lengths keep threads out of step. */
    static long inAbout(long meanNs) {
        return System.nanoTime() + ThreadLocalRandom.current().nextLong(meanNs / 2, meanNs * 3 / 2);
    }

    static void runOrHalt(Body body) {
        try {
            body.run();
        } catch (Throwable e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
