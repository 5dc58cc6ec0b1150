import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;

/**
 * One thread's own measurement of its time in one pool. The thread takes the pool's name for a period, and
 * divides that between first() and second(), whose frames have the same shape.
 */
final class GroundTruth {
    /** The name of a thread between its periods. No test's filter matches it. */
    static final String UNTIMED_NAME = "untimed";

    private static final List<GroundTruth> ALL = new CopyOnWriteArrayList<>();

    private final String pool;
    private long periods;
    private long innerNs; // without the renames at both ends
    private long outerNs; // with them
    private long firstNs;
    private long secondNs;

    GroundTruth(String pool) {
        this.pool = pool;
        ALL.add(this);
    }

    /** Runs body under the name "POOL-1". */
    void namePeriod(Threads.Body body) throws Exception {
        String name = pool + "-1";
        Thread self = Thread.currentThread();
        long before = System.nanoTime();
        self.setName(name);
        long start = System.nanoTime();
        body.run();
        long end = System.nanoTime();
        self.setName(UNTIMED_NAME);
        add(end - start, System.nanoTime() - before);
    }

    /** Starts a thread that has the pool's name for its whole life. Returns a function that waits for it. */
    Threads.Body lifetime(Threads.Body body) {
        return lifetime(Threads::start, body);
    }

    Threads.Body lifetime(BiFunction<String, Threads.Body, Thread> starter, Threads.Body body) {
        long[] inner = new long[1];
        long before = System.nanoTime();
        Thread thread = starter.apply(pool + "-1", () -> {
            long start = System.nanoTime();
            body.run();
            inner[0] = System.nanoTime() - start;
        });
        return () -> {
            thread.join();
            add(inner[0], System.nanoTime() - before);
        };
    }

    private void add(long inner, long outer) {
        periods++;
        innerNs += inner;
        outerNs += outer;
    }

    void first(Threads.Body body) throws Exception {
        long start = System.nanoTime();
        body.run();
        firstNs += System.nanoTime() - start;
    }

    void second(Threads.Body body) throws Exception {
        long start = System.nanoTime();
        body.run();
        secondNs += System.nanoTime() - start;
    }

    /** "THREADS PERIODS INNER OUTER FIRST SECOND", in nanoseconds, summed over the pool. */
    static String truth(String pool) {
        List<GroundTruth> members = new ArrayList<>(ALL);
        members.removeIf(truth -> !truth.pool.equals(pool));
        long[] sums = new long[5];
        for (GroundTruth truth : members) {
            sums[0] += truth.periods;
            sums[1] += truth.innerNs;
            sums[2] += truth.outerNs;
            sums[3] += truth.firstNs;
            sums[4] += truth.secondNs;
        }
        return members.size() + " " + sums[0] + " " + sums[1] + " " + sums[2] + " " + sums[3] + " " + sums[4];
    }
}
