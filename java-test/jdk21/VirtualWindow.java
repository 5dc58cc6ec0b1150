import java.util.concurrent.CountDownLatch;

/** Timed pools of virtual threads. Each method adds one to the {@link Window}. */
final class VirtualWindow {
    private VirtualWindow() {}

    /** Threads of that kind of {@link Containers}, which all exist once this returns. */
    static void waiters(String pool, String kind, int count) throws Exception {
        CountDownLatch started = new CountDownLatch(count);
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(count);
        Containers.start(kind, count, () -> Threads.runOrHalt(() -> {
            GroundTruth truth = new GroundTruth(pool);
            started.countDown();
            begun.await();
            truth.namePeriod(
                () -> alternate(truth, () -> nap(300 * Threads.MS), () -> nap(100 * Threads.MS)));
            done.countDown();
        }));
        started.await();
        Window.addThread(() -> {
            begun.countDown();
            done.await();
        });
    }

    /** One thread that computes in first and waits in second. */
    static void worker(String pool, String scheduler) throws Exception {
        GroundTruth truth = new GroundTruth(pool);
        Thread.Builder builder =
            scheduler.equals("custom") ? Containers.onOwnScheduler() : Thread.ofVirtual();
        Threads.Body work = () -> Threads.spinUntil(Threads.inAbout(20 * Threads.MS));
        Threads.Body window = () -> alternate(truth, work, () -> nap(40 * Threads.MS));
        Window.addThread(() -> builder.start(() -> Threads.runOrHalt(() -> truth.namePeriod(window))).join());
    }

    /** So many threads at a time, each of which lives for about 2 ms. */
    static void shortLived(String pool, int count) {
        for (int i = 0; i < count; i++) {
            GroundTruth truth = new GroundTruth(pool);
            Threads.Body life = () -> {
                truth.first(() -> nap(1500 * Threads.US));
                truth.second(() -> nap(500 * Threads.US));
            };
            Window.addThread(() -> {
                while (!Window.isOver()) {
                    truth.lifetime(Virtual::start, life).run();
                }
            });
        }
    }

    private static void alternate(GroundTruth truth, Threads.Body first, Threads.Body second)
        throws Exception {
        while (!Window.isOver()) {
            truth.first(first);
            truth.second(second);
        }
    }

    private static void nap(long meanNs) {
        Threads.parkUntil(Threads.inAbout(meanNs));
    }
}
