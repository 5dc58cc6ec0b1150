package bench;

import java.io.IOException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A workload whose sizes can be set one by one. Its arguments are the threads, the distinct stacks and the
 * requests a second. The answer is the requests that it has served.
 *
 * <p>Some of the threads are an executor's workers. A request is a task that waits a few times, each time
 * under the next of the stacks. The other threads are {@link Idler}s.
 */
public final class Service {
    /** Enough for 4,000 requests a second. */
    private static final int WORKERS = 300;
    private static final int WAITS_PER_REQUEST = 4;
    /** No shorter than the interval, so that a tick finds most waits. */
    private static final long WAIT_NS = 14_000_000;
    private static final int SECONDS_BETWEEN_WAKES = 30;
    /** Each is one of two methods, so there can be 16,384 stacks. */
    private static final int BRANCHES = 14;

    private static final AtomicLong WAITS = new AtomicLong();

    public static void main(String[] args) throws IOException, InterruptedException {
        int threads = Integer.parseInt(args[0]);
        int stacks = Integer.parseInt(args[1]);
        int requestsPerSecond = Integer.parseInt(args[2]);
        for (int i = WORKERS; i < threads; i++) {
            Commands.startThread("session-" + i, new Idler(SECONDS_BETWEEN_WAKES));
        }
        ThreadPoolExecutor workers =
            new ThreadPoolExecutor(WORKERS, WORKERS, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
        workers.prestartAllCoreThreads();
        Commands.startThread("clients", () -> {
            for (long dueNs = System.nanoTime();; dueNs += 1_000_000_000 / requestsPerSecond) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
                workers.execute(() -> serve(stacks));
            }
        });
        Commands.serve(command -> WAITS.get() / WAITS_PER_REQUEST);
        System.exit(0); // the workers are not daemons
    }

    private static void serve(int stacks) {
        for (int i = 0; i < WAITS_PER_REQUEST; i++) {
            branch(WAITS.getAndIncrement() % stacks, BRANCHES);
        }
    }

    private static void branch(long route, int branches) {
        if (branches == 0) {
            LockSupport.parkNanos(WAIT_NS);
        } else if (route % 2 == 0) {
            left(route / 2, branches - 1);
        } else {
            right(route / 2, branches - 1);
        }
    }

    private static void left(long route, int branches) {
        branch(route, branches);
    }

    private static void right(long route, int branches) {
        branch(route, branches);
    }
}
