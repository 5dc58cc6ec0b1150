package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread that parks (70% of the time), sleeps (30%) and computes a little, over and over, and times each
 * phase. The waits are of random length, so that they keep no step with a profiler's ticks.
 *
 * <p>The cycles that count run under the frame timedCycle. So a profile shows which of its samples the
 * timings cover, however long the profiler took to start and stop. {@link Accuracy} knows these method names.
 */
final class Worker implements Runnable {
    static final List<String> PHASES = Arrays.asList("park", "sleep", "compute");

    /** Some 20 us. More would add the noise of the processor's speed to the CPU that is measured. */
    private static final int COMPUTE_STEPS = 10_000;

    private final long cycleNs;
    private final int warmUpCycles;
    private final CountDownLatch warm;
    private final BlockingQueue<long[]> timings = new LinkedBlockingQueue<>();
    private volatile boolean timing;
    private volatile String kernelId;
    private long state = 1;

    Worker(int wakesPerSecond, int warmUpCycles, CountDownLatch warm) {
        this.cycleNs = 2_000_000_000L / wakesPerSecond; // a cycle wakes twice
        this.warmUpCycles = warmUpCycles;
        this.warm = warm;
    }

    String kernelId() {
        return kernelId;
    }

    void beginTiming() {
        timing = true;
    }

    /** Must follow beginTiming by more than a cycle. */
    void endTiming() {
        timing = false;
    }

    /** Waits for the last timed cycle to end. */
    long[] awaitPhaseNs() throws InterruptedException {
        return timings.take();
    }

    @Override
    public void run() {
        try {
            kernelId = Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString();
            long[] discarded = new long[PHASES.size()];
            for (int i = 0; i < warmUpCycles; i++) {
                timedCycle(1_000, discarded);
            }
            warm.countDown();
            while (true) {
                while (!timing) {
                    cycle(cycleNs, discarded);
                }
                long[] phaseNs = new long[PHASES.size()];
                while (timing) {
                    timedCycle(cycleNs, phaseNs);
                }
                timings.add(phaseNs);
            }
        } catch (IOException | InterruptedException e) {
            e.printStackTrace();
            System.exit(1); // the driver would wait for this thread forever
        }
    }

    private void timedCycle(long meanNs, long[] phaseNs) throws InterruptedException {
        cycle(meanNs, phaseNs);
    }

    private void cycle(long meanNs, long[] phaseNs) throws InterruptedException {
        long startNs = System.nanoTime();
        park(around(0.7 * meanNs));
        long parkedNs = System.nanoTime();
        sleep(around(0.3 * meanNs));
        long sleptNs = System.nanoTime();
        compute();
        phaseNs[0] += parkedNs - startNs;
        phaseNs[1] += sleptNs - parkedNs;
        phaseNs[2] += System.nanoTime() - sleptNs;
    }

    static long around(double meanNs) {
        return (long) (meanNs * (0.5 + ThreadLocalRandom.current().nextDouble()));
    }

    static void park(long ns) {
        LockSupport.parkNanos(ns);
    }

    static void sleep(long ns) throws InterruptedException {
        Thread.sleep((ns + 500_000) / 1_000_000);
    }

    private void compute() {
        state = Spinners.churn(state, COMPUTE_STEPS);
    }
}
