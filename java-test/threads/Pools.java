import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;

/** Pools of threads, named POOL-1 to POOL-N, that do one thing until the JVM ends. */
final class Pools {
    private static final Map<String, Integer> TIDS = new ConcurrentHashMap<>();

    private Pools() {}

    static void park(String pool, int count) {
        for (int i = 1; i <= count; i++) {
            Threads.startParked(pool + "-" + i);
        }
    }

    static void rename(String pool, String newPool) {
        Thread[] threads = new Thread[2 * Thread.activeCount()];
        for (int i = Thread.enumerate(threads) - 1; i >= 0; i--) {
            String name = threads[i].getName();
            if (name.startsWith(pool + "-")) {
                threads[i].setName(newPool + name.substring(pool.length()));
            }
        }
    }

    /** Returns when the thread has ended. */
    static void parkBriefly(String name, int ms) throws InterruptedException {
        Threads.start(name, () -> Thread.sleep(ms)).join();
    }

    /** Each parks under that many frames, which it shares with none of the others. */
    static void parkApart(String pool, int count, int frames) {
        for (int i = 0; i < count; i++) {
            int route = i;
            Threads.awaitBlocked(Threads.start(pool + "-" + i, () -> branch(route, frames)));
        }
    }

    private static void branch(int route, int frames) {
        if (frames == 0) {
            Threads.parkForever();
        } else if (route % 2 == 0) {
            branch(route / 2, frames - 1);
        } else {
            branch(route / 2, frames - 1);
        }
    }

    /** Parks under that many frames of Threads.nest. */
    static void parkDeep(String pool, int frames) {
        Threads.awaitBlocked(Threads.start(pool + "-1", () -> Threads.nest(frames, Threads::parkForever)));
    }

    static void spin(String pool, int count) throws InterruptedException {
        start(pool, count, () -> {}, Pools::spinForever);
    }

    /** Spins under that many frames of Threads.nest. */
    static void spinDeep(String pool, int frames) throws InterruptedException {
        CountDownLatch deep = new CountDownLatch(1);
        Threads.start(pool + "-1", () -> Threads.nest(frames, () -> {
            deep.countDown();
            spinForever();
        }));
        deep.await();
    }

    /** A signal sent to this thread stays pending, where pendingSignals shows it. */
    static void spinWithSignalBlocked(String pool, int signal) throws InterruptedException {
        start(pool, 1, () -> {
            Natives.blockSignal(signal);
            TIDS.put(pool, Kernel.currentTid());
        }, Pools::spinForever);
    }

    static long pendingSignals(String pool) throws Exception {
        return Long.parseUnsignedLong(Kernel.status(TIDS.get(pool), "SigPnd"), 16);
    }

    /** Keeps the JVM's wrapper of setNativeName compiled, so that binding it anew would use up code cache. */
    static void renameForever(String pool) throws InterruptedException {
        start(pool, 1, () -> {}, () -> {
            while (true) {
                for (int i = 0; i < 300; i++) {
                    Thread.currentThread().setName(pool);
                }
                Thread.sleep(5);
            }
        });
    }

    /** An executor that always has so many tasks, each of which waits for about taskMs. */
    static void serve(String pool, int count, int tasks, int taskMs) {
        ThreadPoolExecutor workers = (ThreadPoolExecutor) Executors.newFixedThreadPool(count, body -> {
            Thread thread = new Thread(body, pool + "-1");
            thread.setDaemon(true);
            return thread;
        });
        workers.prestartAllCoreThreads();
        for (int i = 0; i < tasks; i++) {
            waitInTasks(workers, taskMs);
        }
    }

    private static void waitInTasks(Executor workers, int taskMs) {
        workers.execute(() -> {
            waitInTasks(workers, taskMs);
            Threads.parkUntil(Threads.inAbout(taskMs * Threads.MS));
        });
    }

    /** Waits under a new stack every time. */
    static void wander(String pool, int count) throws InterruptedException {
        start(pool, count, () -> {}, () -> {
            while (true) {
                descend(ThreadLocalRandom.current().nextLong() >>> 1);
            }
        });
    }

    private static void descend(long route) {
        if (route == 0) {
            LockSupport.parkNanos(6 * Threads.MS); // with less, they would take the CPU from the sampler
        } else if ((route & 1) == 0) {
            descend(route >>> 1);
        } else {
            descend(route >>> 1); // another line, so another frame
        }
    }

    private static void spinForever() {
        Threads.spinUntil(Long.MAX_VALUE);
    }

    private static void start(String pool, int count, Threads.Body setUp, Threads.Body body)
        throws InterruptedException {
        CountDownLatch ready = new CountDownLatch(count);
        for (int i = 1; i <= count; i++) {
            Threads.start(pool + "-" + i, () -> {
                setUp.run();
                ready.countDown();
                body.run();
            });
        }
        ready.await();
    }
}
