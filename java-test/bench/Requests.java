package bench;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/**
 * A workload for {@link Interleaving}: virtual threads that compute a fixed amount and then wait briefly, 20
 * frames deep. There are so many that the cores are saturated. The answer is the pieces of work done per
 * second.
 */
public final class Requests {
    static final int THREADS = 10_000;
    /** Some 50 us. */
    private static final int WORK_STEPS = 25_000;
    private static final int DEPTH = 20;
    private static final int LONGEST_WAIT_NS = 10_000_000;
    private static final int SETTLE_MS = 50;

    private static final LongAdder DONE = new LongAdder();
    private static final Semaphore RESTING = new Semaphore(0);
    /** Odd while the threads are to work. A flag would be missed by one that gets no carrier in a window. */
    private static volatile int phase;

    public static void main(String[] args) throws IOException, InterruptedException {
        Thread[] threads = new Thread[THREADS];
        Arrays.setAll(threads, i -> Virtual.start(Requests::serve));
        RESTING.acquire(THREADS);
        Commands.serve(command -> donePerSecond(threads, Long.parseLong(command)));
    }

    private static void serve() {
        long state = 1;
        for (int rest = 0; state != 0; rest += 2) {
            RESTING.release();
            while (phase == rest) {
                LockSupport.park();
            }
            while (phase == rest + 1) {
                state = descend(DEPTH, state);
            }
        }
    }

    private static long descend(int depth, long state) {
        if (depth > 0) {
            return descend(depth - 1, state);
        }
        long next = Spinners.churn(state, WORK_STEPS);
        DONE.increment();
        LockSupport.parkNanos(ThreadLocalRandom.current().nextInt(LONGEST_WAIT_NS / 10, LONGEST_WAIT_NS));
        return next;
    }

    private static double donePerSecond(Thread[] threads, long windowMs) throws InterruptedException {
        phase++;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
        }
        Thread.sleep(SETTLE_MS);
        long before = DONE.sum();
        long startNs = System.nanoTime();
        Thread.sleep(windowMs);
        double rate = (DONE.sum() - before) * 1e9 / (System.nanoTime() - startNs);
        phase++;
        RESTING.acquire(THREADS);
        return rate;
    }
}
