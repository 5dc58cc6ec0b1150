import java.lang.reflect.Field;
import java.util.Collections;
import java.util.HashSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Starts, names and churns virtual threads. */
final class Virtual {
    private static Thread latest;

    private Virtual() {}

    static Thread start(String name, Threads.Body body) {
        return Thread.ofVirtual().name(name).start(() -> Threads.runOrHalt(body));
    }

    /** Returns once it waits. */
    static Thread startBlocked(String name, Threads.Body body) {
        Thread thread = start(name, body);
        Threads.awaitBlocked(thread);
        return thread;
    }

    /** The threads POOL-1 and so on, which wait for ever. */
    static void park(String pool, int count) {
        for (int i = 1; i <= count; i++) {
            latest = startBlocked(pool + "-" + i, Threads::parkForever);
        }
    }

    static void parkWithLongName(int length) {
        startBlocked("x".repeat(length), Threads::parkForever);
    }

    static void parkUnnamed(int count) {
        for (int i = 0; i < count; i++) {
            Threads.awaitBlocked(Thread.startVirtualThread(Threads::parkForever));
        }
    }

    /** An executor that keeps its thread in another kind of set, as a later JDK might. */
    static void parkInOtherSet() throws ReflectiveOperationException {
        Executor executor = Executors.newVirtualThreadPerTaskExecutor();
        Field threads = executor.getClass().getDeclaredField("threads");
        threads.setAccessible(true);
        threads.set(executor, Collections.synchronizedSet(new HashSet<Thread>()));
        executor.execute(() -> Threads.runOrHalt(Threads::parkForever));
    }

    static void renameLatest(String name) {
        latest.setName(name);
    }

    /** A thread that does nothing but unmount and mount, at changing depths. */
    static void keepSwitching(String name) {
        start(name, () -> {
            for (int i = 0;; i++) {
                Threads.nest(1 + i % 40, Thread::yield);
            }
        });
    }

    /** Keeps that many short-lived threads alive, which meet at a monitor and make garbage. */
    static void churn(int count) {
        Semaphore permits = new Semaphore(count);
        Threads.start("spawner", () -> {
            while (true) {
                permits.acquire();
                start("churn-1", () -> Threads.nest(20, () -> visit(permits)));
            }
        });
    }

    private static void visit(Semaphore permits) {
        byte[] garbage = new byte[4096];
        Thread.yield();
        synchronized (permits) {
            Thread.yield();
        }
        LockSupport.parkNanos(garbage, 20 * Threads.MS);
        permits.release();
    }
}
