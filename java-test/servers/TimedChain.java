import java.sql.Connection;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import javax.sql.DataSource;

/**
 * "http" threads wait for futures of "pricing", which waits for connections. Those are held briefly by the
 * workers of a large pool "quick", and five times as long by "slow". The holders time themselves.
 */
final class TimedChain {
    private static final int REQUESTS = 16;
    private static final DataSource POOL = Borrowers.hikari();
    private static final int WAITING = 0;
    private static final int QUICK = 1;
    private static final int SLOW = 2;
    /** The threads of "pricing" that wait for a connection, and the connections that each pool holds. */
    private static final int[] COUNTS = new int[3];
    /** The time of those waits, and the parts of it that are owed to each pool. */
    private static final double[] WAITED_NS = new double[3];

    private static long changedNs;

    private TimedChain() {}

    private static synchronized void count(int what, int change) {
        long nowNs = System.nanoTime();
        double waitedNs = (double) (nowNs - changedNs) * COUNTS[WAITING];
        WAITED_NS[WAITING] += waitedNs;
        WAITED_NS[QUICK] += waitedNs * COUNTS[QUICK] / Borrowers.SIZE;
        WAITED_NS[SLOW] += waitedNs * COUNTS[SLOW] / Borrowers.SIZE;
        changedNs = nowNs;
        COUNTS[what] += change;
    }

    private static ThreadFactory threads(String name, String kind) throws ReflectiveOperationException {
        if (kind.equals("platform")) {
            return Awaited.named(name);
        }
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
        builder.getMethod("name", String.class, long.class).invoke(virtual, name + "-", 1);
        return (ThreadFactory) builder.getMethod("factory").invoke(virtual);
    }

    /** Holds a connection, and then has another worker of the executor do the same. */
    private static void holdInTurn(Executor executor, long holdNs, int pool) {
        executor.execute(() -> Threads.runOrHalt(() -> {
            try (Connection connection = POOL.getConnection()) {
                count(pool, 1);
                Threads.parkUntil(Threads.inAbout(holdNs));
                connection.commit();
                count(pool, -1);
            }
            Awaited.sink = new byte[100_000];
            holdInTurn(executor, holdNs, pool);
        }));
    }

    private static boolean load() throws Exception {
        count(WAITING, 1);
        try (Connection connection = POOL.getConnection()) {
            count(WAITING, -1);
            return connection.isReadOnly();
        }
    }

    /** kind is "platform" or "virtual". */
    static void start(String kind, int quickThreads, int quickHoldMs) throws Exception {
        ExecutorService quick = Executors.newFixedThreadPool(quickThreads, threads("quick", kind));
        for (int i = 0; i < quickThreads; i++) {
            quick.execute(() -> {});
        }
        Executor slow = Executors.newFixedThreadPool(2, threads("slow", kind));
        for (int i = 0; i < 10; i++) {
            holdInTurn(quick, quickHoldMs * Threads.MS, QUICK);
        }
        for (int i = 0; i < 2; i++) {
            holdInTurn(slow, 5 * quickHoldMs * Threads.MS, SLOW);
        }
        ExecutorService pricing = Executors.newFixedThreadPool(REQUESTS, threads("pricing", kind));
        for (int i = 0; i < REQUESTS; i++) {
            Threads.start("http-" + i, () -> {
                while (true) {
                    pricing.submit(TimedChain::load).get();
                    Threads.parkUntil(Threads.inAbout(5 * Threads.MS));
                }
            });
        }
    }

    /** The percentages of the waits that were owed to "quick" and to "slow" since the last call. */
    static synchronized String truth() {
        count(WAITING, 0);
        double percentNs = WAITED_NS[WAITING] / 100;
        String shares = WAITED_NS[QUICK] / percentNs + " " + WAITED_NS[SLOW] / percentNs;
        Arrays.fill(WAITED_NS, 0);
        return shares;
    }
}
