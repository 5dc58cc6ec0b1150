import java.util.concurrent.CountDownLatch;

/** Timed pools of virtual threads. Each method adds one to the {@link Shift}. */
final class VirtualShift {
    private VirtualShift() {}

    /** Threads of that kind of {@link Containers}, which all exist once this returns. */
    static void waiters(String pool, String kind, int count) throws Exception {
        CountDownLatch hired = new CountDownLatch(count);
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(count);
        Containers.start(kind, count, () -> Threads.runOrHalt(() -> {
            Ledger ledger = new Ledger(pool);
            hired.countDown();
            begun.await();
            ledger.stretch(() -> takeTurns(ledger, () -> nap(300 * Threads.MS), () -> nap(100 * Threads.MS)));
            done.countDown();
        }));
        hired.await();
        Shift.hire(() -> {
            begun.countDown();
            done.await();
        });
    }

    /** One thread that computes in first and waits in second. */
    static void worker(String pool, String scheduler) throws Exception {
        Ledger ledger = new Ledger(pool);
        Thread.Builder builder =
            scheduler.equals("custom") ? Containers.onOwnScheduler() : Thread.ofVirtual();
        Threads.Body work = () -> Threads.spinUntil(Threads.inAbout(20 * Threads.MS));
        Threads.Body shift = () -> takeTurns(ledger, work, () -> nap(40 * Threads.MS));
        Shift.hire(() -> builder.start(() -> Threads.runOrHalt(() -> ledger.stretch(shift))).join());
    }

    /** So many threads at a time, each of which lives for about 2 ms. */
    static void mayflies(String pool, int count) {
        for (int i = 0; i < count; i++) {
            Ledger ledger = new Ledger(pool);
            Threads.Body life = () -> {
                ledger.first(() -> nap(1500 * Threads.US));
                ledger.second(() -> nap(500 * Threads.US));
            };
            Shift.hire(() -> {
                while (!Shift.isOver()) {
                    ledger.lifetime(Virtual::start, life).run();
                }
            });
        }
    }

    private static void takeTurns(Ledger ledger, Threads.Body first, Threads.Body second) throws Exception {
        while (!Shift.isOver()) {
            ledger.first(first);
            ledger.second(second);
        }
    }

    private static void nap(long meanNs) {
        Threads.parkUntil(Threads.inAbout(meanNs));
    }
}
