import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;

/** Workers that are always busy, and once stall behind a lock whose owner is not one of them. */
final class Stall {
    private static final class Inventory {}

    private static final Inventory INVENTORY = new Inventory();
    private static final CountDownLatch OVER = new CountDownLatch(1);
    private static int reserved;
    private static long beganMs;
    private static long endedMs;

    private Stall() {}

    private static void reserve() {
        synchronized (INVENTORY) {
            reserved++;
        }
    }

    static void work(int count) {
        for (int i = 0; i < count; i++) {
            Threads.start("web-" + i, () -> {
                while (true) {
                    Threads.parkUntil(Threads.inAbout(10 * Threads.MS));
                    reserve();
                }
            });
        }
    }

    private static void reload() throws InterruptedException {
        synchronized (INVENTORY) {
            beganMs = System.currentTimeMillis();
            Thread.sleep(2000);
            endedMs = System.currentTimeMillis();
        }
    }

    /**
     * Stalls the workers for 2 s at a random time, with more normal time than that around it. Returns the
     * stall's start and end in Unix ms.
     */
    static String once() throws InterruptedException {
        long beforeMs = ThreadLocalRandom.current().nextLong(700, 2500);
        Threads.start("reloader-1", () -> {
            Thread.sleep(beforeMs);
            reload();
            OVER.countDown();
        });
        OVER.await();
        Thread.sleep(endedMs - beganMs + 1200 - beforeMs);
        return beganMs + " " + endedMs;
    }
}
