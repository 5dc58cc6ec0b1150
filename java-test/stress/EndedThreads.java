import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Tells whether something holds on to threads that have ended. */
final class EndedThreads {
    private EndedThreads() {}

    /** Runs threads to their end. Returns 0 once all are collected, or how many are left after 20 s. */
    static int uncollected(int count) throws InterruptedException {
        List<WeakReference<Thread>> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(runOne());
        }
        long deadline = System.nanoTime() + 20_000 * Threads.MS;
        while (!threads.isEmpty() && System.nanoTime() < deadline) {
            Thread.sleep(50);
            System.gc();
            threads.removeIf(thread -> thread.get() == null);
        }
        return threads.size();
    }

    private static WeakReference<Thread> runOne() throws InterruptedException {
        Thread thread = Threads.start("brief", () -> {});
        thread.join();
        return new WeakReference<>(thread);
    }
}
