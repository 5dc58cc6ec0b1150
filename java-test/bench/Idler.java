package bench;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A thread that waits for a task, as an executor's idle thread does. It may wake now and then, at random
 * moments, for a request that parks for about 20 ms and then sleeps for about 10 ms.
 *
 * <p>The requests that count run under the frame timedRequest, as {@link Worker}'s cycles do.
 */
final class Idler implements Runnable {
    static final List<String> PHASES = Arrays.asList("park", "sleep");
    /** Longer than any request. */
    static final int REQUEST_LIMIT_MS = 200;

    private static final double PARK_NS = 20e6;
    private static final double SLEEP_NS = 10e6;
    private static final AtomicLongArray DISCARDED = new AtomicLongArray(PHASES.size());

    /** The time that all idlers have spent in each phase; null outside the timed period. */
    static volatile AtomicLongArray timedNs;

    private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
    private final int secondsBetweenWakes;

    /** With 0 seconds it never wakes. */
    Idler(int secondsBetweenWakes) {
        this.secondsBetweenWakes = secondsBetweenWakes;
    }

    @Override
    public void run() {
        try {
            if (secondsBetweenWakes == 0) {
                tasks.take();
            }
            while (true) {
                double seconds =
                    -secondsBetweenWakes * Math.log(1 - ThreadLocalRandom.current().nextDouble());
                tasks.poll((long) (seconds * 1e9), TimeUnit.NANOSECONDS);
                AtomicLongArray phaseNs = timedNs;
                if (phaseNs != null) {
                    timedRequest(phaseNs);
                } else {
                    request(DISCARDED);
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void timedRequest(AtomicLongArray phaseNs) throws InterruptedException {
        request(phaseNs);
    }

    private static void request(AtomicLongArray phaseNs) throws InterruptedException {
        long startNs = System.nanoTime();
        Worker.park(Worker.around(PARK_NS));
        long parkedNs = System.nanoTime();
        Worker.sleep(Worker.around(SLEEP_NS));
        phaseNs.addAndGet(0, parkedNs - startNs);
        phaseNs.addAndGet(1, System.nanoTime() - parkedNs);
    }
}
