package bench;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * A workload for {@link Interleaving}: virtual threads that do nothing but switch, and then nothing but start
 * and end, each for half of the window. The answer is the nanoseconds of a switch and of a spawn.
 */
public final class Switches {
    static final int SWITCH = 0;
    static final int SPAWN = 1;

    private static final int THREADS = 100;
    /** So many that starting the threads is a small part of a batch of switches. */
    private static final int YIELDS = 500;

    public static void main(String[] args) throws IOException, InterruptedException {
        Commands.serve(command -> {
            long halfNs = Long.parseLong(command) * 1_000_000 / 2;
            return nsPerThread(Switches::yieldOften, halfNs) / YIELDS + " " + nsPerThread(() -> {}, halfNs);
        });
    }

    private static void yieldOften() {
        for (int i = 0; i < YIELDS; i++) {
            Thread.yield();
        }
    }

    /** A virtual thread starts the batches, so that the carrier never sleeps. */
    private static double nsPerThread(Runnable body, long windowNs) {
        CompletableFuture<Double> result = new CompletableFuture<>();
        Virtual.start(() -> {
            long startNs = System.nanoTime();
            long threads = 0;
            do {
                runBatch(body);
                threads += THREADS;
            } while (System.nanoTime() - startNs < windowNs);
            result.complete((double) (System.nanoTime() - startNs) / threads);
        });
        return result.join();
    }

    private static void runBatch(Runnable body) {
        CountDownLatch ended = new CountDownLatch(THREADS);
        Runnable counted = () -> {
            body.run();
            ended.countDown();
        };
        for (int i = 0; i < THREADS; i++) {
            Virtual.start(counted);
        }
        try {
            ended.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
