package bench;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A workload: two threads that compute without pause, 20 frames deep. A command is a number of milliseconds;
 * the answer is the batches that they finished per second during that time.
 */
public final class Spinners {
    private static final int THREADS = 2;
    private static final int DEPTH = 20;
    /** Some 10 us, so that a batch cut by a window's edge does not matter. */
    private static final int BATCH_STEPS = 5_000;
    /** In longs: keeps the threads' counters on cache lines of their own. */
    private static final int STRIDE = 32;
    private static final int WARM_UP_MS = 1_500;

    private static final AtomicLongArray BATCHES = new AtomicLongArray((THREADS + 1) * STRIDE);

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int i = 1; i <= THREADS; i++) {
            int counter = i * STRIDE;
            Commands.startThread("spinner-" + i, () -> spin(counter));
        }
        batchesPerSecond(WARM_UP_MS);
        Commands.serve(command -> batchesPerSecond(Long.parseLong(command)));
    }

    /** A fixed amount of work: xorshift, whose steps cannot overlap. Never turns another state into 0. */
    static long churn(long state, int steps) {
        for (int i = 0; i < steps; i++) {
            state ^= state << 13;
            state ^= state >>> 7;
            state ^= state << 17;
        }
        return state;
    }

    private static void spin(int counter) {
        for (long state = 1; state != 0; state = descend(DEPTH, state)) {
            BATCHES.incrementAndGet(counter);
        }
    }

    private static long descend(int depth, long state) {
        return depth == 0 ? churn(state, BATCH_STEPS) : descend(depth - 1, state);
    }

    private static double batchesPerSecond(long windowMs) throws InterruptedException {
        long before = batches();
        long startNs = System.nanoTime();
        Thread.sleep(windowMs);
        return (batches() - before) * 1e9 / (System.nanoTime() - startNs);
    }

    private static long batches() {
        long sum = 0;
        for (int i = 1; i <= THREADS; i++) {
            sum += BATCHES.get(i * STRIDE);
        }
        return sum;
    }
}
