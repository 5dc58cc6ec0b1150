import java.util.concurrent.locks.LockSupport;

/** Starts threads and makes them wait or spin. */
final class Threads {
    static final long US = 1_000;
    static final long MS = 1_000_000;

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

    static void runOrHalt(Body body) {
        try {
            body.run();
        } catch (Throwable e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
