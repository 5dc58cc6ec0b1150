import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Many threads that wait for seconds and then move once, each at its own moment, to a wait that differs only
 * far from the top of the stack. Under -Xint the two waits have the same sp and pc.
 */
final class ColdThreads {
    private static final int SHARED_FRAMES = 40;
    private static final long STILL_NS = 2_000 * Threads.MS;
    private static final long MOVING_NS = 2_000 * Threads.MS;

    private ColdThreads() {}

    /**
     * Returns when all have moved. The first pool's threads then rename themselves, the second's end, and
     * the third's stay.
     */
    static void run(String renamedPool, String endedPool, String stayingPool, int count) throws Exception {
        List<Threads.Body> joins = new ArrayList<>();
        CountDownLatch moved = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            GroundTruth renamed = new GroundTruth(renamedPool);
            joins.add(Threads.start(
                GroundTruth.UNTIMED_NAME, () -> renamed.namePeriod(() -> moveOnce(renamed)))::join);
            GroundTruth ended = new GroundTruth(endedPool);
            joins.add(ended.lifetime(() -> moveOnce(ended)));
            GroundTruth staying = new GroundTruth(stayingPool);
            staying.lifetime(() -> moveAndStay(staying, moved));
        }
        for (Threads.Body join : joins) {
            join.run();
        }
        moved.await();
    }

    private static void moveOnce(GroundTruth truth) throws Exception {
        long end = System.nanoTime() + STILL_NS + MOVING_NS;
        truth.first(waitUntil(momentToMove()));
        truth.second(waitUntil(end));
    }

    private static void moveAndStay(GroundTruth truth, CountDownLatch moved) throws Exception {
        truth.first(waitUntil(momentToMove()));
        moved.countDown();
        truth.second(waitUntil(Long.MAX_VALUE));
    }

    private static long momentToMove() {
        return System.nanoTime() + STILL_NS + ThreadLocalRandom.current().nextLong(MOVING_NS);
    }

    private static Threads.Body waitUntil(long deadlineNs) {
        return () -> Threads.nest(SHARED_FRAMES, () -> Threads.parkUntil(deadlineNs));
    }
}
